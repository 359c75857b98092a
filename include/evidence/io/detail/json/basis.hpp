#pragma once

#include <evidence/basis/bases.hpp>
#include <evidence/io/detail/json/field.hpp>
#include <evidence/relevance/kernels.hpp>

#include <string>
#include <utility>
#include <vector>

namespace evidence::detail::json {

/// How many bases may lie one inside another.
inline constexpr int max_basis_depth = 32;

inline void require_basis_depth(int depth) {
  if (depth > max_basis_depth)
    fail("a saved basis may be nested at most ", max_basis_depth, " deep");
}

template <class Scalar>
Json write_range(const Range<Scalar>& range) {
  return Json::array({number(range.lower()), number(range.upper())});
}

template <class Scalar>
Range<Scalar> read_range(const Field& field) {
  const Vector<Scalar> ends = field.vector<Scalar>(2);
  return field.checked([&] { return Range<Scalar>(ends(0), ends(1)); });
}

template <class Scalar>
Json write_basis(const AnyBasis<Scalar>& any, int depth = 1) {
  require_basis_depth(depth);
  Json out;
  out["input_size"] = any.input_size();
  out["size"] = any.size();
  if (any.template target<LinearBasis<Scalar>>()) {
    out["type"] = "linear";
  } else if (any.template target<ConstantBasis<Scalar>>()) {
    out["type"] = "constant";
  } else if (const auto* polynomial = any.template target<PolynomialBasis<Scalar>>()) {
    out["type"] = "polynomial";
    out["degree"] = polynomial->degree();
    for (const auto& range : polynomial->ranges()) out["ranges"].push_back(write_range(range));
  } else if (const auto* legendre = any.template target<LegendreBasis<Scalar>>()) {
    out["type"] = "legendre";
    out["range"] = write_range(legendre->range());
  } else if (const auto* bspline = any.template target<BSplineBasis<Scalar>>()) {
    out["type"] = "bspline";
    out["range"] = write_range(bspline->range());
  } else if (const auto* fourier = any.template target<FourierBasis<Scalar>>()) {
    out["type"] = "fourier";
    out["period"] = number(fourier->period());
  } else if (const auto* gaussian = any.template target<GaussianBasis<Scalar>>()) {
    out["type"] = "gaussian";
    out["centers"] = rows_of(view_of(gaussian->centers()));
    out["widths"] = numbers(gaussian->widths());
  } else if (const auto* sigmoid = any.template target<SigmoidBasis<Scalar>>()) {
    out["type"] = "sigmoid";
    out["centers"] = numbers(sigmoid->centers());
    out["width"] = number(sigmoid->width());
  } else if (const auto* spline = any.template target<LinearSplineBasis<Scalar>>()) {
    out["type"] = "linear_spline";
    out["centers"] = rows_of(view_of(spline->centers()));
  } else if (const auto* selected = any.template target<SelectedBasis<Scalar>>()) {
    out["type"] = "selected";
    out["columns"] = selected->columns();
    out["basis"] = write_basis(selected->basis(), depth + 1);
  } else if (const auto* joined = any.template target<ConcatenatedBasis<Scalar>>()) {
    out["type"] = "concatenated";
    for (const auto& part : joined->parts()) out["parts"].push_back(write_basis(part, depth + 1));
  } else {
    out["type"] = "custom";
  }
  return out;
}

/// Builds one basis from its description, which may claim no more than `room` functions.
template <class Scalar>
class BasisReader {
 public:
  BasisReader(Field field, Index room, int depth = 1)
      : field_(std::move(field)),
        inputs_(field_["input_size"].whole<Index>(1)),
        size_(field_["size"].whole<Index>(1, room)),
        depth_(depth) {
    require_basis_depth(depth);
  }

  AnyBasis<Scalar> read() const {
    AnyBasis<Scalar> basis = build(field_["type"].text());
    if (basis.input_size() != inputs_ || basis.size() != size_) {
      field_.refuse("has ", basis.input_size(), " inputs and ", basis.size(),
                    " functions, but claims ", inputs_, " and ", size_);
    }
    return basis;
  }

 private:
  template <class Basis, class... Arguments>
  AnyBasis<Scalar> make(const Arguments&... arguments) const {
    return field_.checked([&] { return Basis(arguments...); });
  }

  AnyBasis<Scalar> build(const std::string& type) const {
    if (type == "linear") return make<LinearBasis<Scalar>>(inputs_);
    if (type == "constant") return make<ConstantBasis<Scalar>>(inputs_);
    if (type == "polynomial") return polynomial();
    if (type == "legendre") return make<LegendreBasis<Scalar>>(size_ - 1, range());
    if (type == "bspline") return make<BSplineBasis<Scalar>>(size_, range());
    if (type == "fourier") return make<FourierBasis<Scalar>>(size_ / 2, length("period"));
    if (type == "gaussian") {
      const Matrix<Scalar> points = centers();
      return make<GaussianBasis<Scalar>>(points, field_["widths"].template vector<Scalar>(inputs_));
    }
    if (type == "sigmoid") {
      return make<SigmoidBasis<Scalar>>(field_["centers"].template vector<Scalar>(size_),
                                        length("width"));
    }
    if (type == "linear_spline") return make<LinearSplineBasis<Scalar>>(centers());
    if (type == "selected") return selected();
    if (type == "concatenated") return concatenated();
    if (type == "custom") {
      field_.refuse("is the program's own, so the file holds only its sizes: ",
                    "pass the model's basis, or its kernel, to load or from_json");
    }
    field_["type"].must_be("a type of basis that this version of evidence knows");
  }

  Matrix<Scalar> centers() const {
    return field_["centers"].template matrix<Scalar>(size_, inputs_);
  }
  Range<Scalar> range() const { return read_range<Scalar>(field_["range"]); }
  Scalar length(const char* name) const { return field_[name].template number<Scalar>(positive); }

  AnyBasis<Scalar> polynomial() const {
    const auto degree = field_["degree"].template whole<Index>(0, size_ - 1);
    double terms = 1;  // (degree + inputs) choose degree
    for (Index k = 1; k <= degree; ++k) {
      terms = terms * static_cast<double>(inputs_ + k) / static_cast<double>(k);
      if (terms > static_cast<double>(size_))
        field_.refuse("has more terms than its size, ", size_);
    }
    if (!field_.has("ranges")) return make<PolynomialBasis<Scalar>>(degree, inputs_);
    const Field list = field_["ranges"];
    list.require_size(inputs_);
    std::vector<Range<Scalar>> ranges;
    for (Index i = 0; i < inputs_; ++i) ranges.push_back(read_range<Scalar>(list.at(i)));
    return make<PolynomialBasis<Scalar>>(degree, ranges);
  }

  AnyBasis<Scalar> selected() const {
    return make<SelectedBasis<Scalar>>(BasisReader(field_["basis"], size_, depth_ + 1).read(),
                                       field_["columns"].indices(), inputs_);
  }

  AnyBasis<Scalar> concatenated() const {
    const Field list = field_["parts"];
    std::vector<AnyBasis<Scalar>> parts;
    for (Index i = 0, room = size_; i < list.size(); room -= parts.back().size(), ++i) {
      if (room == 0) list.refuse("has more functions than the size, ", size_);
      parts.push_back(BasisReader(list.at(i), room, depth_ + 1).read());
    }
    return make<ConcatenatedBasis<Scalar>>(parts);
  }

  Field field_;
  Index inputs_;
  Index size_;
  int depth_;
};

/// The basis for `size` weights: `given` if it is not null, which must then fit the description.
template <class Scalar>
AnyBasis<Scalar> read_basis(const Field& field, Index size, const AnyBasis<Scalar>* given) {
  if (field["size"].whole<Index>(1) != size)
    field["size"].must_be(text_of(size, ", one for each weight"));
  if (given == nullptr) return BasisReader<Scalar>(field, size).read();
  detail::require_size("the basis given", given->size(), size, "functions");
  detail::require_size("the basis given", given->input_size(), field["input_size"].whole<Index>(1),
                       "inputs");
  if (write_basis(*given) != field.value()) {
    fail("the basis given differs in its type or its parameters from the one that was saved");
  }
  return *given;
}

}  // namespace evidence::detail::json
