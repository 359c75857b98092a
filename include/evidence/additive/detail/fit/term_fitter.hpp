#pragma once

// Finds the alphas and beta of a layout.

#include <evidence/additive/detail/fit/term_fit.hpp>
#include <evidence/search/detail/progress.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

namespace evidence::detail {

inline Progress progress_of(const AdditiveOptions& options) {
  return Progress([&options](const Progress& now) {
    return !options.progress || options.progress({now.stage(), now.steps()});
  });
}

/// How hard a search tries.
enum class Effort {
  step,   ///< a few of Newton's steps, within a loop that will take more
  rough,  ///< enough to compare one layout with another
  full
};

template <class Real>
class TermFitter {
 public:
  using Sum = std::function<TermSums<Real>(Form)>;

  const AdditiveOptions& options;
  Progress progress;

  TermFitter(const AdditiveOptions& settings, Real data_epsilon)
      : options(settings), progress(progress_of(settings)), data_epsilon_(data_epsilon) {}

  /// Terms that `earlier` has too start from their ratios there.
  TermFit<Real> fit(const Layout<Real>& layout, const Table<Real>& table, Effort effort,
                    const TermFit<Real>* earlier = nullptr,
                    std::optional<Real> noise_variance = {}) {
    return fit_sums(
        layout, [&](Form form) { return sum_terms(layout, table, form, options); }, effort, earlier,
        noise_variance);
  }

  /// The same for rows whose columns `phi` are at hand.
  TermFit<Real> fit_columns(const Layout<Real>& layout, const Matrix<Real>& phi, Batch<Real> rows,
                            Effort effort, const TermFit<Real>* earlier,
                            std::optional<Real> noise_variance = {}) {
    rows.x = view_of(phi);
    const Table<Real> table = [&](const VisitBatch<Real>& visit) { visit(rows); };
    const auto sum = [&](Form form) {
      return sum_basis<Real>(LinearBasis<Real>(phi.cols()), layout.columns(), table, form, options);
    };
    return fit_sums(layout, sum, effort, earlier, noise_variance);
  }

  /// The Gram matrix first, and a second, careful pass only if the answer needs it.
  TermFit<Real> fit_sums(const Layout<Real>& layout, const Sum& sum, Effort effort,
                         const TermFit<Real>* earlier = nullptr,
                         std::optional<Real> noise_variance = {}) {
    const Form form = earlier != nullptr ? earlier->sums.products.form : Form::gram;
    TermFit<Real> result = pose(layout, sum(form), noise_variance);
    search(result, effort,
           earlier != nullptr ? std::optional(carried_ratios(*earlier, layout)) : std::nullopt);
    // A comparison of layouts can bear an error of a small part of a nat.
    const Real bearable =
        effort == Effort::full ? Real{1e-7} : Real{0.1} / (result.sums.count + 1000);
    if (form == Form::triangle || result.estimated_error() <= bearable) return result;
    TermFit<Real> careful = pose(layout, sum(Form::triangle), noise_variance);
    search(careful, effort, result.point.ratios);
    return careful;
  }

  /// All of a fit but its search.
  TermFit<Real> pose(const Layout<Real>& layout, TermSums<Real> sums,
                     std::optional<Real> noise_variance = {}) const {
    TermFit<Real> fit;
    fit.layout = layout;
    fit.sums = std::move(sums);
    const CrossProducts<Real>& products = fit.sums.products;
    std::vector<Index> penalised;
    fit.problem.starts = {0};
    layout.for_each_group([&](Index term, Index /*group*/, Index first, Index columns) {
      for (Index j = first; j < first + columns; ++j) {
        if (layout.term(term).is_fixed()) {
          fit.flat.add_flat(j);
        } else {
          penalised.push_back(j);
        }
      }
      fit.problem.starts.push_back(count_of(penalised));
    });
    MisfitCost<Real>& cost = fit.problem.cost;
    const Real scale = fit.sums.target_scale;
    cost.freedom = fit.sums.count - 1 - static_cast<Real>(fit.flat.size());
    if (!(cost.freedom > 0)) {
      fail("the intercept and the fixed terms have ", fit.flat.size() + 1, " weights, so ",
           fit.sums.count, " rows leave none to measure the noise. Add rows",
           fit.flat.size() > 0 ? ", or write linear for fixed" : "");
    }
    if (noise_variance) cost.fixed_beta = 1 / (*noise_variance * scale * scale);
    const Real square = products.squared_norm(products.target());
    const Real raw_square =
        square + fit.sums.weight * squared(fit.sums.centre(layout.columns()) * scale);
    cost.floor = std::max(squared(data_epsilon_) * raw_square + rounding(products.form) * square,
                          tiny_square<Real>);
    fit.offset =
        (fit.sums.log_precision - std::log(fit.sums.weight)) / 2 + cost.freedom * std::log(scale);
    fit.problem.threads = options.threads;
    fit.problem.products = products;
    if (fit.flat.size() > 0) project_out_fixed(fit, penalised);
    return fit;
  }

  /// From these ratios, or else from the default ones.
  void search(TermFit<Real>& fit, Effort effort, const std::optional<Vector<Real>>& start) {
    NewtonSearch<Real> newton(fit.problem);
    if (effort != Effort::full) newton.tolerance = Real{0.02};
    newton.stepped = [&](const GroupPoint<Real>& /*point*/) { return progress.stepped(); };
    const Vector<Real> ratios = start ? *start : newton.default_ratios();
    fit.point =
        effort == Effort::step ? newton.climb({fit.problem, ratios}, 2) : newton.run(ratios);
    if (effort == Effort::full && has_rival_terms(fit))
      fit.point = newton.explore(std::move(fit.point));
    fit.has_converged = newton.has_converged();
  }

  /// The ratios of the terms that `earlier` has too, and 0 for the others.
  static Vector<Real> carried_ratios(const TermFit<Real>& earlier, const Layout<Real>& layout) {
    Vector<Real> ratios = filled<Real>(layout.groups(), 0);
    std::vector<bool> is_taken(earlier.layout.terms.size());
    for (Index k = 0; k < layout.size(); ++k) {
      for (Index old = 0; old < earlier.layout.size(); ++old) {
        const LaidTerm<Real>& term = earlier.layout.term(old);
        if (is_taken[static_cast<std::size_t>(old)] || term.label != layout.term(k).label ||
            term.parts.size() != layout.term(k).parts.size())
          continue;
        is_taken[static_cast<std::size_t>(old)] = true;
        std::copy_n(&earlier.point.ratios(earlier.layout.first_group(old)), term.parts.size(),
                    &ratios(layout.first_group(k)));
        break;
      }
    }
    return ratios;
  }

 private:
  /// Whether two terms have correlated columns, so that the evidence may have a peak for each of
  /// them. Looking for those takes a search for each group, which only a small model can afford.
  static bool has_rival_terms(const TermFit<Real>& fit) {
    constexpr Index most_columns = 256;
    const CrossProducts<Real>& products = fit.problem.products;
    if (products.target() > most_columns) return false;
    for (Index k = 1; k < fit.layout.size(); ++k) {
      const Index first = fit.problem.start(fit.layout.first_group(k));
      for (Index j = first; j < fit.problem.start(fit.layout.first_group(k + 1)); ++j) {
        for (Index i = 0; i < first; ++i) {
          if (9 * squared(products.product(i, j)) >
              products.squared_norm(i) * products.squared_norm(j))
            return true;
        }
      }
    }
    return false;
  }

  /// The share of a squared norm that is left by rounding when all of it is projected out.
  static Real rounding(Form form) {
    return form == Form::gram ? 32 * epsilon<Real> : squared(32 * epsilon<Real>);
  }

  /// Whether so little is left of column j that it lies in the span of those projected out.
  bool is_spanned(const TermFit<Real>& fit, Index j, Real left) const {
    const Real share =
        std::max(1024 * rounding(fit.sums.products.form), squared(64 * data_epsilon_));
    return left <= share * fit.sums.products.squared_norm(j);
  }

  void project_out_fixed(TermFit<Real>& fit, const std::vector<Index>& penalised) const {
    const Matrix<Real> factor = fit.flat.factorise(fit.sums.products);
    fit.offset -= fit.flat.log_determinant(factor) / 2;
    for (Index k = 0, i = 0; k < fit.layout.size(); ++k) {
      const LaidTerm<Real>& term = fit.layout.term(k);
      for (Index j = 0; j < term.columns() && term.is_fixed(); ++j, ++i) {
        if (is_spanned(fit, fit.flat.column(i), squared(factor(i, i)))) {
          fail(term.label, ": ", term.columns() > 1 ? "one of its inputs" : "its input",
               " is a combination of the intercept and earlier fixed inputs, so its weight cannot "
               "be told "
               "from theirs. Leave one out, or write linear for fixed");
        }
        // The flat prior has unit density over the weight per unit of the input.
        fit.offset += std::log(term.slope_scale(j));
      }
    }
    CrossProducts<Real>& rest = fit.problem.products =
        fit.flat.remainder(fit.sums.products, penalised);
    for (Index j = 0; j < rest.target(); ++j) {
      if (!is_spanned(fit, item(penalised, j), rest.squared_norm(j))) continue;
      for (Index i = 0; i < rest.matrix.rows(); ++i) {
        rest.matrix(i, j) = 0;
        if (rest.form == Form::gram) rest.matrix(j, i) = 0;
      }
    }
  }

  Real data_epsilon_;
};

}  // namespace evidence::detail
