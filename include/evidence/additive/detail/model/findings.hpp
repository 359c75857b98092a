#pragma once

// What only a report needs: each term's nats, the errors of the variances, and the warnings that
// take a refit to find. A small fit keeps its sums, and works these out when they are first asked
// for.

#include <evidence/additive/detail/model/components.hpp>
#include <evidence/additive/detail/model/term_model.hpp>
#include <evidence/additive/term.hpp>
#include <evidence/search/warning.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
struct Findings {
  Vector<Real> nats = {};  ///< for each term, or none
  /// Standard errors: for each term with components, `of_level` for each i <= j by columns, and
  /// last `of_noise`. If there are none, they are not known.
  Vector<Real> errors = {};
  /// Degrees of freedom for the intercept, and then for the first reported weights.
  Vector<Real> freedoms = {};
  std::vector<Warning> warnings = {};
};

template <class Real>
class LazyFindings {
 public:
  explicit LazyFindings(std::function<Findings<Real>()> find) : find_(std::move(find)) {}

  const Findings<Real>& get() const {
    return found_.get([&] {
      Findings<Real> found = find_();
      find_ = nullptr;
      return found;
    });
  }

 private:
  mutable std::function<Findings<Real>()> find_;
  Lazy<Findings<Real>> found_;
};

template <class Real>
std::shared_ptr<const LazyFindings<Real>> known_findings(Findings<Real> found) {
  return share<LazyFindings<Real>>([found = std::move(found)] { return found; });
}

/// Whether a refit for each term takes under about a tenth of a second in all.
template <class Real>
bool is_quick_to_refit(const TermFit<Real>& fit) {
  const auto columns = static_cast<double>(fit.sums.columns());
  const double levels = fit.levels ? static_cast<double>(fit.levels->white.values.size()) : 0;
  return static_cast<double>(fit.layout.size()) * (columns * columns * columns + 500 * levels) <
         5e8;
}

/// In nats: a gain or a loss beyond chance.
inline constexpr double clear_gain = 3;

template <class Real>
void refit_without_each_term(const TermFit<Real>& fit, Findings<Real>& found) {
  const Layout<Real>& layout = fit.layout;
  const Vector<Real> held = fit.term_gains();
  const Vector<Real> gammas = fit.term_gammas();
  found.nats = filled<Real>(layout.size(), 0);
  Progress progress;
  bool has_warned = false;
  for (Index k = 0; k < layout.size(); ++k) {
    if (layout.term(k).is_fixed() || gammas(k) == 0) continue;
    FitSettings<Real> settings = fit.settings;
    settings.left_out = k;
    TermFit<Real> without =
        pose(layout, fit.gathered(), fit.ratios_without(k), settings, fit.known_variance());
    without.point = {without.problem, fit.ratios_without(k)};
    for (const Effort effort : {Effort::rough, Effort::step})
      search_ratios(without, effort, progress);
    found.nats(k) = std::max<Real>(fit.log_evidence() - without.log_evidence(), 0);
    if (has_warned || found.nats(k) > clear_gain || held(k) < 5 * clear_gain) continue;

    // It did much, and yet is not missed: another term has taken its place.
    const Vector<Real> grown = without.term_gammas();
    Index rival = k;
    for (Index other = 0; other < layout.size(); ++other) {
      if (grown(other) - gammas(other) > std::max<Real>(grown(rival) - gammas(rival), Real{0.5}))
        rival = other;
    }
    const std::vector<Index> own = Term(Access{}, layout.term(k).asked).inputs();
    const std::vector<Index> others = Term(Access{}, layout.term(rival).asked).inputs();
    if (std::find_first_of(own.begin(), own.end(), others.begin(), others.end()) != own.end())
      continue;
    has_warned = true;
    found.warnings.emplace_back(
        WarningKind::confounded,
        text_of(layout.term(k).label, " and ", layout.term(rival).label,
                " are rivals: either can do the other's work, so the data do not say which has the "
                "effect, whatever their bands show."),
        "Predictions hold while their inputs move together. To read an effect, keep only the term "
        "that you have reason to believe in.");
  }
}

/// Independent offsets and slopes say that the levels differ least at the input's mean.
template <class Real>
void try_correlations(const TermFit<Real>& fit, const std::vector<Input>& inputs,
                      Findings<Real>& found) {
  const Layout<Real>& layout = fit.layout;
  Progress progress;
  for (Index a = 0; a < layout.size(); ++a) {
    for (Index b = 0; b < layout.size() && layout.term(a).margins.empty(); ++b) {
      const LaidTerm<Real>& slopes = layout.term(b);
      if (slopes.asked.size() != 2 || slopes.margins.empty() || slopes.is_correlated() ||
          !has_components(slopes) || slopes.factors != layout.term(a).factors)
        continue;
      TermFit<Real> joined = fit;
      climb_axes(joined, {{-1, layout.first_group(a), layout.first_group(b)}}, Effort::rough,
                 progress);
      const Real gain = joined.log_evidence() - fit.log_evidence();
      if (!(gain > clear_gain)) continue;
      const auto name = [&](Index input) { return quoted_name(input_name(inputs, input)); };
      found.warnings.emplace_back(
          WarningKind::correlated_slopes,
          text_of("The offsets of ", layout.term(a).label, " and the slopes of ", slopes.label,
                  " are taken as independent, but a correlation would gain ", std::round(gain),
                  " nats."),
          text_of("In place of those two terms, write factor(", name(slopes.factors[0]),
                  ", slopes=[", name(slopes.margins[0]->asked.inputs[0]), "])."));
    }
  }
}

template <class Real>
void find_errors(const TermFit<Real>& fit, const Vector<Real>& intercept_row,
                 Findings<Real>& found) {
  constexpr std::size_t most_weights = 100;  // Each takes a solve.
  const Layout<Real>& layout = fit.layout;
  const ComponentErrors<Real> errors(fit);
  std::vector<Real> all;
  std::vector<Real> freedoms{errors.freedom_of(intercept_row)};
  for (Index k = 0; k < layout.size(); ++k) {
    const LaidTerm<Real>& term = layout.term(k);
    for (Index j = 0; j < term.inner_columns(); ++j) {
      for (Index i = 0; i <= j && has_components(term); ++i)
        all.push_back(errors.of_level(k, i, j));
      if (!term.has_weights() || !term.factors.empty() || freedoms.size() > most_weights) continue;
      Vector<Real> unit = filled<Real>(intercept_row.size(), 0);
      unit(layout.first_column(k) + j) = 1;
      freedoms.push_back(errors.freedom_of(unit));
    }
  }
  all.push_back(errors.of_noise());
  found.errors = tabulate(count_of(all), [&](Index i) { return item(all, i); });
  found.freedoms = tabulate(count_of(freedoms), [&](Index i) { return item(freedoms, i); });
  if (const auto pair = errors.confounded()) {
    found.warnings.emplace_back(
        WarningKind::confounded,
        text_of("The variance of ", layout.term(pair->first).label,
                " cannot be told apart from that of ",
                pair->second < 0 ? "the noise" : layout.term(pair->second).label,
                ": other shares of the two fit as well."),
        "Leave that term out, or add rows to each level.");
  }
}

/// Refits need no rows only under even Gaussian noise, so other fits have no nats.
template <class Real>
std::shared_ptr<const LazyFindings<Real>> findings_of(const TermFit<Real>& fit,
                                                      const TermModel<Real>& model,
                                                      const std::vector<Input>& inputs) {
  const auto find = [inputs, intercept_row = model.intercept_row()](const TermFit<Real>& best) {
    Findings<Real> found;
    if (best.is_free_of_noise()) return found;
    const auto is_factor = [](const auto& term) { return has_components(*term); };
    if (std::any_of(best.layout.terms.begin(), best.layout.terms.end(), is_factor))
      find_errors(best, intercept_row, found);
    if (best.reweighting.correction != 0 || !is_quick_to_refit(best)) return found;
    const bool is_confounded = !found.warnings.empty();
    refit_without_each_term(best, found);
    if (!is_confounded) try_correlations(best, inputs, found);
    return found;
  };
  if (!is_quick_to_refit(fit)) return known_findings(find(fit));
  return share<LazyFindings<Real>>([find, fit] { return find(fit); });
}

}  // namespace evidence::detail
