#include "additive/learnt_support.hpp"

#include <algorithm>
#include <vector>

namespace learnt {

double wave(const VectorXd& x) { return std::sin(6 * x(0)); }
const auto even_wave = [](const VectorXd& x, auto& g) { return wave(x) + 0.3 * g(); };
const auto growing_noise = [](const VectorXd& x, auto& g) {
  return wave(x) + 0.05 * std::exp(3 * x(0)) * g();
};

/// Student's t with 3 degrees of freedom, times 0.2.
const auto heavy_noise = [](const VectorXd& x, auto& g) {
  double squares = 0;
  for (int k = 0; k < 3; ++k) squares += std::pow(g(), 2);
  return wave(x) + 0.2 * g() / std::sqrt(squares / 3);
};

Model fit_curve(const Rows& rows, ev::Noise noise) {
  return ev::fit_additive({ev::smooth(0)}, rows.x, rows.t, {noise});
}

TEST_CASE(
    "uneven noise is found, and its intervals cover where it is small and where it is large") {
  const Model model = fit_curve({600, 1, 1, growing_noise}, ev::Noise::uneven);
  CHECK(model.noise() == ev::Noise::uneven);
  CHECK(model.evidence_kind() == ev::EvidenceKind::approximation);
  CHECK(ev::warnings(model).empty());
  for (const double x : {0.15, 0.5, 0.85}) {
    CHECK_THAT(model.noise_scale(VectorXd::Constant(1, x))(0),
               WithinRel(0.05 * std::exp(3 * x), 0.2));
    Rows fresh(2000, 1, 2, [&](const VectorXd& /*x*/, auto& g) {
      return growing_noise(VectorXd::Constant(1, x), g);
    });
    fresh.x.setConstant(x);
    CHECK_THAT(coverage(model, fresh), WithinAbs(0.95, 0.04));
  }
  MatrixXd ends(2, 2);
  ends << 0.15, std::sin(0.9), 0.85, std::sin(5.1);
  const VectorXd effect = model.noise_effect(0, ends).mean() + model.noise_effect(1, ends).mean();
  CHECK_THAT(effect(1) - effect(0), WithinAbs(3 * 0.7, 0.3));
  CHECK(model.noise_terms().back().label == "smooth(mean)");
}

TEST_CASE("on even Gaussian noise, the learnt kinds fall back or cost next to nothing") {
  const Rows rows(300, 1, GENERATE(1U, 2U, 3U), even_wave);
  const Rows truth(500, 1, 9, [](const VectorXd& x, auto& /*g*/) { return wave(x); });
  const Model even = fit_curve(rows, ev::Noise::even);
  for (const ev::Noise noise : {ev::Noise::uneven, ev::Noise::automatic}) {
    const Model model = fit_curve(rows, noise);
    CHECK(model.noise() == ev::Noise::even);
    CHECK_THAT(model.log_evidence(), WithinAbs(even.log_evidence(), 1e-6));
    CHECK_THAT(notes_of(model), ContainsSubstring("even"));
  }
  const Model robust = fit_curve(rows, ev::Noise::robust);
  CHECK(robust.degrees_of_freedom() > 8);
  CHECK(std::hypot(rms_error(robust, truth), 0.3) < 1.01 * std::hypot(rms_error(even, truth), 0.3));
  CHECK_THAT(robust.log_evidence(), WithinAbs(even.log_evidence(), 3));
}

TEST_CASE("heavy tails are measured, and the predictive density integrates to one") {
  const Rows rows(1000, 1, 4, heavy_noise);
  const Model model = fit_curve(rows, ev::Noise::automatic);
  CHECK(model.noise() == ev::Noise::robust);
  CHECK(model.evidence_kind() == ev::EvidenceKind::lower_bound);
  CHECK_THAT(model.degrees_of_freedom(), WithinAbs(3, 0.8));
  CHECK_THAT(1 / std::sqrt(model.beta()), WithinRel(0.2, 0.12));
  CHECK_THAT(coverage(model, {4000, 1, 5, heavy_noise}), WithinAbs(0.95, 0.015));

  const auto one = model.predict_one(0.4);
  double mass = 0;
  for (int k = -2000; k < 2000; ++k) {
    const double angle = (k + 0.5) / 200;
    mass += std::exp(one.log_density(one.mean() + std::sinh(angle))) * std::cosh(angle) / 200;
  }
  CHECK_THAT(mass, WithinAbs(1, 1e-8));
  CHECK_THAT(ev::predictive_covariance(model, VectorXd::Constant(1, 0.4))(0),
             WithinRel(one.variance(), 1e-10));
  const Model even = fit_curve(rows, ev::Noise::even);
  CHECK(ev::leave_one_out(model, rows.x, rows.t).log_density() >
        ev::leave_one_out(even, rows.x, rows.t).log_density() + 30);
  CHECK_THROWS_SAYING(ev::compare({model, even}), ev::InvalidArgument, "a lower bound");
}

TEST_CASE("wild rows are discounted and named, however wild they are") {
  const double size = GENERATE(3.0, 30.0, 1e8);
  Rows rows(60, 1, 6, [](const VectorXd& x, auto& g) { return 2 + 3 * x(0) + 0.1 * g(); });
  for (const Index row : {7, 20, 41}) rows.t(row) += size;
  const ev::Noise noise = GENERATE(ev::Noise::robust, ev::Noise::automatic);
  const Model model = ev::fit_additive({ev::linear(0)}, rows.x, rows.t, {noise});
  CAPTURE(size);
  CHECK_THAT(model.intercept(), WithinAbs(2, 0.1));
  CHECK(model.discounted_rows() == std::vector<Index>{7, 20, 41});
  CHECK(ev::warnings(model).size() == (noise == ev::Noise::automatic ? 1 : 0));
}

TEST_CASE("leave-one-out under learnt noise bears rows of high leverage") {
  Rows rows(90, 2, GENERATE(16U, 17U, 18U), heavy_noise);
  for (Index i = 0; i < 90; ++i) {
    rows.x(i, 1) = static_cast<double>(i % 30);
    rows.t(i) += 3 * std::sin(rows.x(i, 1)) * rows.x(i, 0);
  }
  const std::vector terms{ev::smooth(0, 8), ev::factor(1), ev::linear(0) * ev::factor(1)};
  const auto held_out = [&](ev::Noise noise) {
    return ev::leave_one_out(ev::fit_additive(terms, rows.x, rows.t, {noise}), rows.x, rows.t);
  };
  const auto robust = held_out(ev::Noise::robust);
  CHECK(robust.leverages().maxCoeff() > 0.9);
  CHECK(robust.leverages().maxCoeff() < 1);
  CHECK_THAT(robust.rms_error(), WithinRel(held_out(ev::Noise::even).rms_error(), 0.25));
}

TEST_CASE("whole numbers, repeated rows and exact fits do not collapse the noise") {
  const auto rounded = [](const VectorXd& x, auto& g) {
    return std::round(0.3 * x(0) + 0.35 * g());
  };
  const Rows whole(400, 1, 7, rounded);
  const Model counts = fit_curve(whole, ev::Noise::both);
  CHECK(counts.noise_scale(whole.x).minCoeff() >= 1 / std::sqrt(12.0) * 0.999);
  CHECK(coverage(counts, {2000, 1, 8, rounded}) > 0.9);

  Rows repeated(300, 1, 9, even_wave);
  for (Index i = 100; i < 300; ++i) {
    repeated.x(i, 0) = repeated.x(i % 2, 0);
    repeated.t(i) = repeated.t(i % 2);
  }
  const Model copies = fit_curve(repeated, ev::Noise::both);
  CHECK(copies.noise_scale(repeated.x).minCoeff() > 0.15);
  CHECK(coverage(copies, {2000, 1, 10, even_wave}) > 0.9);

  const Rows line(50, 1, 11, [](const VectorXd& x, auto& /*g*/) { return 1 + 2 * x(0); });
  const Model exact = fit_curve(line, ev::Noise::both);
  CHECK(exact.termination() == ev::Termination::no_noise);
  CHECK_THAT(exact.predict_one(0.5).mean(), WithinRel(2.0, 1e-10));
}

TEST_CASE("learnt noise depends neither on units nor on the order of the rows") {
  Rows rows(200, 1, 12, growing_noise);
  const auto plain = fit_curve(rows, ev::Noise::both).predict_one(0.3);
  rows.x = (1e6 * rows.x.array() + 5e6).colwise().reverse().eval();
  rows.t = 1e-9 * rows.t.reverse().eval();
  const auto moved = fit_curve(rows, ev::Noise::both).predict_one(5.3e6);
  CHECK_THAT(moved.mean() * 1e9, WithinRel(plain.mean(), 1e-6));
  CHECK_THAT(moved.stddev() * 1e9, WithinRel(plain.stddev(), 1e-6));
}

TEST_CASE("noise learnt on a sample weighs every row of a table that memory cannot hold") {
  Rows rows(6000, 1, 13, growing_noise);
  rows.t(5000) += 1000;
  ev::AdditiveOptions options{ev::Noise::both};
  options.memory_limit = 1'000'000;
  const Model model = ev::fit_additive({ev::smooth(0, 10)}, rows.x, rows.t, options);
  CHECK_THAT(notes_of(model), ContainsSubstring("distinct rows of 6000"));
  const std::vector<Index> discounted = model.discounted_rows();
  CHECK(std::count(discounted.begin(), discounted.end(), 5000) == 1);
  CHECK(rms_error(model, {500, 1, 14, [](const VectorXd& x, auto& /*g*/) { return wave(x); }}) <
        0.04);
  CHECK_THAT(coverage(model, {4000, 1, 15, growing_noise}), WithinAbs(0.95, 0.025));
}

}  // namespace learnt
