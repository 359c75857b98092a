// Laplace's evidence and predictions against dense formulas and quadrature.

#include "likelihood/families.hpp"

#include <Eigen/SparseCore>

#include <vector>

namespace likelihood_laplace_test {

using namespace family_support;
using ev::detail::sum_over;

/// Newton's method by Gaussian elimination, with the intercept as a last, flat column.
class DenseLaplace {
 public:
  std::vector<double> mode;

  DenseLaplace(const MatrixXd& phi, const VectorXd& t, Family family)
      : mode(static_cast<std::size_t>(phi.cols() + 1)),
        rows_(static_cast<std::size_t>(t.size())),
        t_(t),
        family_(family) {
    for (Index i = 0; i < t.size(); ++i) {
      for (Index j = 0; j <= phi.cols(); ++j) {
        if (const double value = j < phi.cols() ? phi(i, j) : 1; value != 0)
          rows_.data()[i].push_back({j, value});
      }
    }
  }

  double log_evidence(const VectorXd& alphas, double theta) {
    const Index size = alphas.size() + 1;
    double* w = mode.data();
    for (;;) {
      MatrixXd a = MatrixXd::Zero(size + 1, size);  // a column for each equation
      double sum = std::log(two_pi) / 2;
      for (Index j = 0; j < alphas.size(); ++j) {
        a(j, j) = alphas(j);
        a(size, j) = -alphas(j) * w[j];
        sum += (std::log(alphas(j)) - alphas(j) * w[j] * w[j]) / 2;
      }
      for (Index i = 0; i < t_.size(); ++i) {
        double eta = 0;
        for (const auto& [j, value] : rows_.data()[i]) eta += value * w[j];
        const bool is_binomial = family_ == Family::binomial;
        const double mu = is_binomial ? 1 / (1 + std::exp(-eta)) : std::exp(eta);
        const double spread = 1 + mu / theta;
        const double weight =
            is_binomial ? mu * (1 - mu) : mu * (1 + t_(i) / theta) / (spread * spread);
        sum += textbook_log_density(family_, theta, t_(i), 1, eta);
        for (const auto& [j, value] : rows_.data()[i]) {
          double* equation = &a(0, j);
          equation[size] += value * (t_(i) - mu) / spread;
          for (const auto& [k, other] : rows_.data()[i]) equation[k] += weight * value * other;
        }
      }
      if (step(a) < 1e-10)
        return sum - sum_over(size, [&](Index j) { return std::log(a(j, j)); }) / 2;
    }
  }

 private:
  struct Entry {
    Index column;
    double value;
  };

  /// From the last column back, which is quick for a factor's. Returns the longest move.
  double step(MatrixXd& a) {
    const Index size = a.cols();
    std::vector<Index> order;
    for (Index j = 0; j < size; ++j) order.push_back((2 * size - 2 - j) % size);
    for (auto j = order.begin(); j != order.end(); ++j) {
      const double* pivot = &a(0, *j);
      for (auto i = j + 1; i != order.end(); ++i) {
        double* equation = &a(0, *i);
        const double factor = equation[*j] / pivot[*j];
        for (Index k = 0; k <= size && factor != 0; ++k) equation[k] -= factor * pivot[k];
      }
    }
    double longest = 0;
    for (auto j = order.rbegin(); j != order.rend(); ++j) {
      const double move = a(size, *j) / a(*j, *j);
      for (auto i = j + 1; i != order.rend(); ++i) a(size, *i) -= a(*j, *i) * move;
      mode.data()[*j] += std::clamp(move, -1.0, 1.0);
      longest = std::max(longest, std::abs(move));
    }
    return longest;
  }

  std::vector<std::vector<Entry>> rows_;
  VectorXd t_;
  Family family_;
};

/// Checks the evidence, and that its slope in each ln alpha and in ln theta is nil.
void check_peak(const Model& model, const MatrixXd& phi, const VectorXd& t) {
  std::vector<ev::TermPart<double>> parts;
  for (const auto& term : model.terms())
    parts.insert(parts.end(), term.parts.begin(), term.parts.end());
  DenseLaplace dense(phi, t, model.family());
  const auto evidence = [&](std::size_t changed, double factor) {
    VectorXd alphas(phi.cols());
    Index next = 0;
    for (std::size_t p = 0; p < parts.size(); ++p) {
      for (Index j = 0; j < parts[p].columns; ++j)
        alphas(next++) = std::min(parts[p].alpha, 1e14) * (p == changed ? factor : 1);
    }
    return dense.log_evidence(alphas, model.dispersion() * (changed == parts.size() ? factor : 1));
  };
  CHECK(model.termination() == ev::Termination::converged);
  CHECK_THAT(model.log_evidence(), WithinAbs(evidence(0, 1), 1e-7));
  for (std::size_t p = 0; p < parts.size() + (std::isinf(model.dispersion()) ? 0 : 1); ++p)
    CHECK_THAT((evidence(p, 1.001) - evidence(p, 1 / 1.001)) / 0.002, WithinAbs(0, 2e-4));
}

TEST_CASE("fit_glm is at the peak of the dense formula", "[likelihood]") {
  const Family family = GENERATE(Family::binomial, Family::poisson, Family::negative_binomial);
  const Problem table = linear_targets(GENERATE(1, 2), family, 80, 4);
  const Model model = ev::fit_glm(table.x, table.t, family);
  check_peak(model, table.x, table.t);
  DenseLaplace dense(table.x, table.t, family);
  dense.log_evidence(VectorXd::Constant(4, model.terms()[0].parts[0].alpha), model.dispersion());
  CHECK_THAT(model.intercept(), WithinAbs(dense.mode[4], 1e-7));
  CHECK_THAT(model.weights()[2].mean, WithinAbs(dense.mode[1], 1e-7));
}

TEST_CASE("Terms under a family are at the peak of the dense formula", "[likelihood]") {
  const Family family = GENERATE(Family::binomial, Family::poisson, Family::negative_binomial);
  // The larger factor is eliminated in blocks.
  const Index levels = family == Family::poisson ? 100 : 8;
  Random random(4);
  const VectorXd offsets = random.normal(levels);
  Problem table{MatrixXd(200, 2), VectorXd(200)};
  for (Index i = 0; i < 200; ++i) {
    table.x.row(i) << random.uniform(0, 3), static_cast<double>(i % levels);
    table.t(i) =
        draw(random, family, 1.5 * std::sin(2 * table.x(i, 0)) + 0.8 * offsets(i % levels));
  }
  const char* formula = "smooth(x0, size=7) + factor(x1)";
  check_peak(fit(formula, table, of_family(family)),
             ev::lay_out(terms_of(formula, 2), table.x).evaluate(table.x), table.t);
}

TEST_CASE("Wide and sparse rows give the model of dense ones", "[likelihood]") {
  Problem table = linear_targets(3, Family::poisson, 40, 2, 0.7);
  Random random(1);
  const MatrixXd x = tabulate(40, 110, [&](Index i, Index j) {
    return j < 2 ? table.x(i, j) : random.uniform() < 0.05 ? 1.0 : 0.0;
  });
  const Model wide = ev::fit_glm(x, table.t, Family::poisson);
  check_peak(wide, x, table.t);

  // Rows that count for nothing make it tall.
  const MatrixXd padded = tabulate(120, 110, [&](Index i, Index j) { return x(i % 40, j); });
  const VectorXd t = tabulate(120, [&](Index i) { return table.t(i % 40); });
  const ev::Counts counts(tabulate(120, [](Index i) { return i < 40 ? 1.0 : 0.0; }));
  const Eigen::SparseMatrix<double> sparse = padded.sparseView();
  const Model tall = ev::fit_glm(sparse, t, Family::poisson, counts);
  const MatrixXd fresh =
      tabulate(3, 110, [&](Index /*i*/, Index /*j*/) { return random.uniform(-0.3, 0.3); });
  CHECK(difference(wide.predict(fresh), tall.predict(fresh)) < 1e-5);
  CHECK(difference(wide.predict(sparse), tall.predict(padded)) < 1e-5);
  CHECK_THAT(wide.weights()[7].stddev, WithinRel(tall.weights()[7].stddev, 1e-5));
}

TEST_CASE("One weight's evidence and predictive are near those of quadrature", "[likelihood]") {
  const Family family = GENERATE(Family::binomial, Family::poisson);
  const Problem table = linear_targets(5, family, 40, 1, family == Family::binomial ? 1.5 : 0.5);
  const Model model = ev::fit_glm(table.x, table.t, family);
  const double alpha = model.terms()[0].parts[0].alpha;
  const auto weights = model.weights();
  double total = 0;
  double mean = 0;
  double of_one = 0;
  for (int a = -12; a <= 12; ++a) {
    for (int b = -12; b <= 12; ++b) {
      const double intercept = weights[0].mean + a * weights[0].stddev / 2;
      const double slope = weights[1].mean + b * weights[1].stddev / 2;
      const double mass =
          std::exp(sum_over(40,
                            [&](Index i) {
                              return textbook_log_density(family, HUGE_VAL, table.t(i), 1,
                                                          intercept + slope * table.x(i, 0));
                            }) -
                   alpha * slope * slope / 2);
      const double eta = intercept - slope;
      total += mass;
      mean += mass * (family == Family::binomial ? 1 / (1 + std::exp(-eta)) : std::exp(eta));
      of_one += mass * std::exp(textbook_log_density(family, HUGE_VAL, 1, 1, eta));
    }
  }
  CHECK_THAT(model.log_evidence(),
             WithinAbs(std::log(total * weights[0].stddev * weights[1].stddev / 4 *
                                std::sqrt(alpha / two_pi)),
                       0.05));
  CHECK_THAT(model.predict_one(-1).mean(), WithinRel(mean / total, 0.02));
  CHECK_THAT(std::exp(model.predict_one(-1).log_density(1)), WithinRel(of_one / total, 0.02));
}

TEST_CASE("A family's probabilities are its own, averaged over the doubt", "[likelihood]") {
  const Family family = GENERATE(Family::binomial, Family::poisson, Family::negative_binomial);
  const double deviation = GENERATE(0.001, 0.2, 1.5);
  const double theta = family == Family::negative_binomial ? 0.7 : HUGE_VAL;
  const ev::detail::FamilyPredictive<double> predictive(
      ev::detail::likelihood_of(family, 1 / theta));
  const ev::detail::LatentRow<double> row{-0.4, deviation * deviation, 12};
  const auto averaged = [&](const auto& value) {
    return sum_over(601, [&](Index k) {
      const double z = static_cast<double>(k - 300) * 0.03;
      return value(row.mean + z * deviation) * std::exp(-z * z / 2) * 0.03 / std::sqrt(two_pi);
    });
  };
  double below = 0;
  for (int count = 0; count <= 12; ++count) {
    const double t = count;
    const double expected = averaged(
        [&](double eta) { return std::exp(textbook_log_density(family, theta, t, 12, eta)); });
    CHECK_THAT(std::exp(predictive.log_density(row, t)), WithinRel(expected, 1e-6));
    CHECK_THAT(predictive.cdf(row, t), WithinAbs(below += expected, 1e-6));
    CHECK_THAT(predictive.survival(row, t), WithinAbs(1 - below, 1e-6));
  }
  const double mean = averaged(
      [&](double eta) { return 12 / ((family == Family::binomial ? 1 : 0) + std::exp(-eta)); });
  CHECK_THAT(predictive.moments(row).mean, WithinRel(mean, 1e-6));
}

TEST_CASE("Averaged predictions add up to the targets", "[likelihood]") {
  const Family family = GENERATE(Family::binomial, Family::poisson);
  const Problem table = linear_targets(7, family, 60, 6, family == Family::binomial ? 1 : 0.3);
  CHECK_THAT(ev::fit_glm(table.x, table.t, family).predict_mean(table.x).sum(),
             WithinRel(table.t.sum(), 1e-4));
}

TEST_CASE("A family's leave-one-out is near that of refits", "[likelihood]") {
  const Family family = GENERATE(Family::binomial, Family::poisson);
  const Problem table = linear_targets(9, family, 50, 2);
  const auto options = of_family(family);
  const Terms terms{ev::fixed({0, 1})};
  const VectorXd held =
      ev::leave_one_out(ev::fit_additive(terms, table.x, table.t, options), table.x, table.t)
          .log_densities();
  for (Index i = 0; i < 50; i += 7) {
    const ev::Counts counts(tabulate(50, [&](Index k) { return k == i ? 0.0 : 1.0; }));
    const Model without = ev::fit_additive(terms, table.x, table.t, options, counts);
    CHECK_THAT(
        held(i),
        WithinAbs(without.predict_one({table.x(i, 0), table.x(i, 1)}).log_density(table.t(i)),
                  0.03));
  }
}

}  // namespace likelihood_laplace_test
