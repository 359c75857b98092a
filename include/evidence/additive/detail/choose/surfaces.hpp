#pragma once

// Proposals of two surfaces: a broad one over the strongest inputs, and a fine one over the two
// numbers, such as those of a map, along which most detail is left. One kernel cannot be both.

#include <evidence/additive/detail/choose/choice.hpp>

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>
#include <vector>

namespace evidence::detail {

template <class Real>
class SurfaceProposals {
 public:
  /// `inputs` has those that add most first.
  SurfaceProposals(Choice<Real>& choice, const Roles<Real>& roles, const std::vector<Index>& inputs)
      : choice_(choice), roles_(roles), survey_(choice.survey) {
    for (const Index j : inputs) {
      if (survey_.is_constant(j) || std::count(inputs_.begin(), inputs_.end(), j) > 0) continue;
      if (!is_number(j) && roles.levels(j) > choosing::most_levels_in_surface) continue;
      if (count_of(inputs_) < (roles.is_wide ? choosing::most_smooths : choosing::most_in_surface))
        inputs_.push_back(j);
    }
  }

  /// Its widths are those that suit `residuals`, which the plain terms leave, so that it can take
  /// over from the products.
  void propose_broad(const Sample<Real>& residuals) {
    if (!is_possible()) return;
    Margin bumps = surface_over(inputs_);
    if (propose_tuned(bumps, residuals) || choice_.sample.rows() > 2 * choosing::size_on_trial)
      return;
    // On few rows, what the plain terms leave says little, and one width for all costs nothing.
    bumps.size = std::min({choice_.sample.rows(), choosing::size_on_trial / 2, room()});
    const double price = choice_.fitter.family == Family::binomial
                             ? choosing::price_of_plain_surface_for_classes
                             : choosing::price();
    if (bumps.size >= 10)
      choice_.consider({{term_of(bumps)}, {}, price}, std::max(price, choosing::price_of_main));
  }

  /// Pairs are screened by how much the residuals' means differ over a grid of their ranks, beyond
  /// the differences along each of the two.
  void propose_fine() {
    if (!is_possible() || choice_.sample.rows() <= 2 * choosing::size_on_trial) return;
    const Sample<Real> residuals = choice_.residuals();
    const Vector<Real> scaled = tabulate(residuals.rows(), [&](Index i) {
      return residuals.t(i) * std::sqrt(residuals.batch().weight(i)) *
             choice_.fit.sums.target_scale;
    });
    const Index side = std::lround(std::sqrt(static_cast<double>(residuals.rows()) / 4));
    std::vector<Index> fine;
    for (const Index j : inputs_) {
      if (is_number(j) && count_of(survey_.distinct_values(j)) >= side &&
          count_of(fine) < choosing::most_in_products)
        fine.push_back(j);
    }
    const auto bin = [&](Index j, Index i) {
      return item(survey_.ranks(j), i) * side / (count_of(survey_.distinct_values(j)) + 1);
    };
    std::pair<Real, std::vector<Index>> best{choosing::least_detail, {}};
    for (Index b = 1; b < count_of(fine); ++b) {
      for (Index a = 0; a < b; ++a) {
        const Vector<Real> places = tabulate(scaled.size(), [&](Index i) {
          return (static_cast<Real>(bin(item(fine, a), i) * side + bin(item(fine, b), i)) +
                  Real{0.5}) /
                 static_cast<Real>(side * side);
        });
        best = std::max(
            best, {binned_excess(places, scaled, side * side), {item(fine, a), item(fine, b)}});
      }
    }
    if (best.second.empty()) return;
    Margin bumps = surface_over(best.second);
    if (propose_tuned(bumps, residuals)) return;
    // The few rows that tune widths may lie too far apart to show the detail. The roughest kernel
    // has detail at every scale, so its width matters little.
    bumps.smoothness = 0.5;
    bumps.widths = {choosing::fine_width};
    propose(bumps, survey_.rows_for_layout(), 0);
  }

  /// Gives the surfaces among these terms their sizes for all the rows. If they want more than can
  /// be afforded, each gets a share by its wants.
  void enlarge(std::vector<std::vector<Margin>>& terms) const {
    std::vector<std::pair<Index*, Index>> wants;
    Index wanted = 0;
    Index on_trial = 0;
    for (std::vector<Margin>& margins : terms) {
      for (const auto& [inputs, size] : wanted_) {
        if (margins[0].kind != TermKind::surface || margins[0].inputs != inputs ||
            margins[0].widths != size.first)
          continue;
        wants.emplace_back(&margins[0].size, size.second);
        wanted += size.second;
        on_trial += margins[0].size;
      }
    }
    const Index afforded =
        std::min({wanted, choosing::most_bumps(survey_.distinct_rows()), room() + on_trial});
    for (const auto& [size, own] : wants)
      *size = std::max(*size, own * afforded / wanted / 10 * 10);
  }

 private:
  bool is_number(Index j) const { return roles_.kind(j) != InputKind::category; }

  bool is_possible() const {
    return inputs_.size() > 1 && survey_.sample.rows() >= choosing::rows_to_screen &&
           !choice_.is_stopped() && !choice_.fit.is_free_of_noise();
  }

  Index room() const {
    return most_columns<Real>(choice_.fitter.options) -
           Choice<Real>::dense_columns(choice_.fit.layout) - count_of(inputs_);
  }

  Margin surface_over(std::vector<Index> inputs) const {
    std::sort(inputs.begin(), inputs.end());
    Margin bumps{TermKind::surface, inputs};
    bumps.smoothness = 1.5;
    bumps.ranks = std::any_of(inputs.begin(), inputs.end(),
                              [&](Index j) { return is_number(j) && roles_.is_skewed(j); });
    bumps.holds = !bumps.ranks;
    return bumps;
  }

  bool propose_tuned(const Margin& bumps, const Sample<Real>& residuals) {
    choice_.fitter.progress.begin("choosing a surface's widths");
    const WidthSearch<Real> search(survey_, choice_.fitter.options, residuals,
                                   choice_.fit.known_variance());
    const auto found = search.run(bumps, true);
    choice_.fitter.progress.stepped();
    Margin tuned = without_idle_inputs(found.surface);
    // Picking the centres of Gaussian bumps is slow, and few of them are ever needed.
    const Index wanted =
        std::min(choosing::bumps_wanted(static_cast<double>(found.gamma), search.rows(),
                                        survey_.distinct_rows()),
                 tuned.smoothness > 0 ? survey_.rows_for_layout() + 9
                                      : default_surface_size(survey_.distinct_rows()));
    const double least_gain =
        1 + choosing::price_of_surface_per_row * static_cast<double>(search.rows());
    return found.predicts && found.gain > static_cast<Real>(least_gain) &&
           propose(tuned, wanted, static_cast<double>(found.price));
  }

  /// It is judged with fewer bumps than it may want, and pays for the tuning of its widths.
  bool propose(Margin bumps, Index wanted, double price_of_widths) {
    bumps.size = std::min({wanted, choosing::size_on_trial, room()});
    const Index rows = choice_.sample.rows();
    const double surcharge =
        price_of_widths + choosing::price_of_surface_per_row * static_cast<double>(rows);
    const double price =
        choosing::price() + (choice_.fitter.family == Family::binomial ? 0 : surcharge);
    const Real before = choice_.fit.log_evidence();
    if (bumps.size < 10 || !choice_.consider({{term_of(bumps)}, {}, price})) return false;
    const auto gain = static_cast<double>(choice_.fit.log_evidence() - before);
    wanted_.push_back(
        {bumps.inputs, {bumps.widths, std::min(wanted, choosing::bumps_earned(gain, rows))}});
    return true;
  }

  /// An input along which the surface is far wider than along the others has no say in it.
  static Margin without_idle_inputs(const Margin& all) {
    const double narrowest = *std::min_element(all.widths.begin(), all.widths.end());
    Margin kept = all;
    kept.inputs.clear();
    kept.widths.clear();
    for (std::size_t k = 0; k < all.inputs.size(); ++k) {
      if (all.widths[k] > choosing::idle_width * std::max(narrowest, 1.0)) continue;
      kept.inputs.push_back(all.inputs[k]);
      kept.widths.push_back(all.widths[k]);
    }
    return kept;
  }

  Choice<Real>& choice_;
  const Roles<Real>& roles_;
  const Survey<Real>& survey_;
  std::vector<Index> inputs_;
  std::vector<std::pair<std::vector<Index>, std::pair<std::vector<double>, Index>>> wanted_;
};

}  // namespace evidence::detail
