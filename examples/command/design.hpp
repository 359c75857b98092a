#pragma once

// From a formula to one of the library's bases, with a name for each weight.

#include "command/dataset.hpp"
#include "command/formula.hpp"

#include <evidence/basis/bases.hpp>

namespace command {

using Basis = ev::AnyBasis<double>;

inline constexpr const char* standardized_in_words =
    "linear columns are standardized; their weights are in the file's units";

struct Design {
  Basis basis;
  Strings names;                   ///< of its functions
  std::vector<bool> standardized;  ///< for each function, whether the library is to scale it
  Strings scaling;                 ///< what was done to the inputs, in words
};

class DesignBuilder {
 public:
  using Inputs = std::vector<Index>;

  DesignBuilder(const Formula& formula, const Request& request, const Dataset& data)
      : formula_(formula), request_(request), data_(data) {}

  Design build() {
    check();
    for (const Part& part : formula_.parts) add_part(part);
    return {bases_.size() == 1 ? bases_[0] : Basis(ev::ConcatenatedBasis<double>(bases_)),
            std::move(names_), std::move(standardized_), std::move(scaling_)};
  }

  /// Refuses what can be refused without reading the rows.
  void check() const {
    naming("--basis", formula_.text, [&] {
      double size = 0;
      for (const Part& part : formula_.parts) size += functions_in(part);
      if (size > max_functions) {
        fail("a basis may have at most ", max_functions, " functions, but with ",
             count_of(data_.inputs().size(), "input"), " this has more (see --inputs)");
      }
    });
  }

  Inputs inputs_of(const Part& part) const {
    const Strings& all = data_.inputs();
    Inputs inputs = part.inputs.empty() ? data_.numeric_inputs() : Inputs{};
    for (const std::string& name : part.inputs) {
      const auto found = std::find(all.begin(), all.end(), name);
      if (found == all.end()) fail(in_quotes(name), " is not among the inputs (see --inputs)");
      if (data_.encoder(at(found - all.begin())).input().kind != ev::InputKind::number)
        fail(in_quotes(name), " needs --terms");
      inputs.push_back(found - all.begin());
    }
    if (inputs.empty()) fail("there is no input of numbers");
    return inputs;
  }

 private:
  using Range = ev::Range<double>;

  const std::string& name_of(Index input) const { return data_.inputs()[at(input)]; }

  double functions_in(const Part& part) const {
    const auto inputs = static_cast<double>(inputs_of(part).size());
    const auto order = static_cast<double>(part.order);
    if (part.family == Family::gaussian) return std::pow(order, inputs);
    if (part.family == Family::legendre) return inputs * (order + 1);
    if (part.family == Family::fourier) return inputs * 2 * order;
    if (part.family != Family::polynomial) return inputs * order;
    double count = 1;  // (inputs + degree) choose degree
    for (double k = 1; k <= order; ++k) count = count * (inputs + k) / k;
    return count;
  }

  Range range_of(Index input) const {
    const std::vector<Extent>& ranges = request_.ranges.empty() ? data_.extents() : request_.ranges;
    const auto [lower, upper] = ranges[ranges.size() == 1 ? 0 : at(input)];
    const double margin = lower < upper ? 0 : std::max(1.0, std::abs(lower));
    return {lower - margin, upper + margin};
  }

  std::vector<Range> ranges_of(const Inputs& inputs) const {
    std::vector<Range> ranges;
    for (const Index input : inputs) ranges.push_back(range_of(input));
    return ranges;
  }

  /// Appends a part. `describe` names each of its functions, counted from 0.
  void add(const Basis& basis, const Inputs& inputs,
           const std::function<std::string(Index)>& describe) {
    for (Index j = 0; j < basis.size(); ++j) names_.push_back(describe(j));
    standardized_.resize(names_.size());
    const auto all = static_cast<Index>(data_.inputs().size());
    const bool takes_all =
        basis.input_size() == all &&
        std::adjacent_find(inputs.begin(), inputs.end(), std::greater_equal<>()) == inputs.end();
    bases_.push_back(takes_all ? basis : Basis(ev::SelectedBasis<double>(basis, inputs, all)));
  }

  void add_part(const Part& part) {
    const Inputs inputs = inputs_of(part);
    const auto order = static_cast<Index>(part.order);
    if (part.family == Family::linear) {
      add_linear(inputs);
    } else if (part.family == Family::polynomial) {
      add_polynomial(order, inputs);
    } else if (part.family == Family::gaussian) {
      add_gaussian(order, part.width, inputs);
    } else {
      for (const Index input : inputs) add_curve(part, input);
    }
  }

  void add_linear(const Inputs& inputs) {
    const auto count = static_cast<Index>(inputs.size());
    add(ev::LinearBasis<double>(count), inputs, [&](Index j) { return name_of(inputs[at(j)]); });
    if (!request_.standardize) return;
    std::fill(standardized_.end() - count, standardized_.end(), true);
    add_once(standardized_in_words, scaling_);
  }

  /// The name of an input that is mapped to [-1, 1].
  std::string mapped(Index input) {
    const Range range = range_of(input);
    std::string name = "u(" + name_of(input) + ")";
    add_once(concat(name, " maps [", all_digits(range.lower()), ", ", all_digits(range.upper()),
                    "] to [-1, 1]"),
             scaling_);
    return name;
  }

  void add_polynomial(Index degree, const Inputs& inputs) {
    Strings names;
    for (const Index input : inputs)
      names.push_back(request_.standardize ? mapped(input) : name_of(input));
    const auto basis = request_.standardize
                           ? ev::PolynomialBasis<double>(degree, ranges_of(inputs))
                           : ev::PolynomialBasis<double>(degree, static_cast<Index>(inputs.size()));
    add(basis, inputs, [&](Index j) {
      if (inputs.size() == 1 && j > 1) return concat(names[0], "^", j);
      std::string product;
      const std::vector<Index> powers = basis.exponents(j);
      for (std::size_t i = 0; i < powers.size(); ++i) {
        if (powers[i] > 0) product += (product.empty() ? "" : " * ") + names[i];
        if (powers[i] > 1) product += concat("^", powers[i]);
      }
      return product.empty() ? std::string("1") : product;
    });
  }

  void add_gaussian(Index count, std::optional<double> width, const Inputs& inputs) {
    const ev::GaussianBasis<double> grid(count, ranges_of(inputs));
    const Eigen::MatrixXd centers = grid.centers();
    add(width ? ev::GaussianBasis<double>(centers, *width) : grid, inputs, [&](Index j) {
      std::string name = "gaussian(";
      for (Index i = 0; i < centers.cols(); ++i) {
        name += concat(i > 0 ? ", " : "", name_of(inputs[at(i)]), " = ", centers(j, i));
      }
      return name + ')';
    });
  }

  /// The families of one input.
  void add_curve(const Part& part, Index input) {
    const auto order = static_cast<Index>(part.order);
    const std::string& x = name_of(input);
    if (part.family == Family::fourier) {
      add(ev::FourierBasis<double>(order, *part.period), {input}, [&](Index j) {
        return concat(j % 2 == 0 ? "cos(" : "sin(", 2 * (j / 2 + 1), " pi ", x, " / ", *part.period,
                      ")");
      });
    } else if (part.family == Family::legendre) {
      const std::string u = mapped(input);
      add(ev::LegendreBasis<double>(order, range_of(input)), {input},
          [&](Index j) { return j == 0 ? "1" : concat("P", j, "(", u, ")"); });
    } else if (part.family == Family::bspline) {
      add(ev::BSplineBasis<double>(order, range_of(input)), {input},
          [&](Index j) { return concat("bspline", j + 1, "(", x, ")"); });
    } else {
      const ev::SigmoidBasis<double> spread(order, range_of(input));
      const Eigen::VectorXd centers = spread.centers();
      add(ev::SigmoidBasis<double>(centers, part.width.value_or(spread.width())), {input},
          [&](Index j) { return concat("sigmoid(", x, " = ", centers(j), ")"); });
    }
  }

  const Formula& formula_;
  const Request& request_;
  const Dataset& data_;
  std::vector<Basis> bases_;
  Strings names_;
  std::vector<bool> standardized_;
  Strings scaling_;
};

}  // namespace command
