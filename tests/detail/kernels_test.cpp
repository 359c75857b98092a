#include <evidence/detail/algebra/product.hpp>
#include <evidence/detail/simd/triples.hpp>

#include "support/catch.hpp"
#include "support/models.hpp"

namespace kernels_test {

namespace ev = evidence;
using namespace support;

using ev::detail::Form;
using ev::detail::view_of;
using RowMajor = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

MatrixXd times(const MatrixXd& a, const MatrixXd& b) { return a.lazyProduct(b); }

#if defined(__aarch64__) && defined(__linux__) && !defined(EVIDENCE_PORTABLE)
TEST_CASE("Arm runs the NEON kernels") {
  CHECK(ev::detail::active_instruction_set() == ev::detail::InstructionSet::neon);
}
#endif

TEST_CASE("every instruction set accumulates B'B, in both forms and any layout") {
  const Index cols = GENERATE(1, 3, 8, 9, 13, 18, 33, 53);
  const Index rows = GENERATE(1, 7, 300);
  Random random(1);
  const MatrixXd spread = random.normal(2 * rows, cols);
  const ev::detail::View<double> strided{spread.data(), rows, cols, 2, 2 * rows};
  const MatrixXd by_columns = strided.map();
  const RowMajor by_rows = by_columns;
  const VectorXd scale = random.normal(cols);
  const VectorXd row_scale = random.normal(rows);
  const MatrixXd b = row_scale.asDiagonal() * by_columns * scale.asDiagonal();
  const MatrixXd expected = times(b.transpose(), b);

  on_each_instruction_set([&](int set) {
    for (const auto& view : {view_of(by_columns), view_of(by_rows), strided}) {
      CAPTURE(set, rows, cols, view.row_step, view.col_step);
      ev::detail::Accumulator<double> gram(Form::gram, cols);
      gram.add(view, scale, row_scale.data());
      ev::detail::mirror_upper(gram.square());
      CHECK(relative_error(gram.square(), expected) < 1e-14);

      ev::detail::Accumulator<double> triangle(Form::triangle, cols);
      triangle.add(view, scale, row_scale.data());
      const MatrixXd lower = triangle.square();
      CHECK(lower.isLowerTriangular(0));
      CHECK(relative_error(times(lower, lower.transpose()), expected) < 1e-14);
    }
  });
}

TEST_CASE("every instruction set accumulates float blocks, and more than one band of columns") {
  const Index cols = GENERATE(5, 17, 40, 401);
  const Eigen::MatrixXf narrow = Random(2).normal(37, cols).cast<float>();
  const MatrixXd wide = narrow.cast<double>();
  const MatrixXd expected = times(wide.transpose(), wide);
  on_each_instruction_set([&](int set) {
    CAPTURE(set, cols);
    ev::detail::Accumulator<float> gram(Form::gram, cols);
    gram.add(view_of(narrow), Eigen::VectorXf::Ones(cols));
    ev::detail::mirror_upper(gram.square());
    CHECK(relative_error(gram.square(), expected) < 1e-6);
    CHECK(relative_error(ev::detail::gram_of<double>(view_of(wide), nullptr, 1), expected) < 1e-14);
  });
}

TEST_CASE("every instruction set takes two products at once, and shrinks along an axis") {
  const Index size = GENERATE(1, 7, 16, 37);
  Random random(7);
  const VectorXd a = random.normal(size);
  const VectorXd axis = random.normal(size);
  const VectorXd other = random.normal(size);
  const VectorXd expected = a - 0.25 * axis.dot(a) * axis;
  on_each_instruction_set([&](int set) {
    CAPTURE(set, size);
    const auto [with_axis, with_other] = ev::detail::run_kernel<ev::detail::TwoDotsKernel, double>(
        a.data(), axis.data(), other.data(), size);
    CHECK(std::abs(with_axis - a.dot(axis)) < 1e-13);
    CHECK(std::abs(with_other - a.dot(other)) < 1e-13);

    VectorXd shrunk = a;
    const auto [square, product] = ev::detail::run_kernel<ev::detail::ShrinkKernel, double>(
        shrunk.data(), axis.data(), other.data(), size, 0.25);
    CHECK(relative_error(shrunk, expected) < 1e-14);
    CHECK(std::abs(square / expected.squaredNorm() - 1) < 1e-14);
    CHECK(std::abs(product - expected.dot(other)) < 1e-13);
  });
}

TEST_CASE("every instruction set multiplies") {
  const Index depth = GENERATE(1, 5, 131);
  const Index cols = GENERATE(1, 8, 19);
  Random random(3);
  const MatrixXd a = random.normal(GENERATE(1, 2, 7) * ev::detail::register_rows, depth);
  const MatrixXd b = random.normal(depth, cols);
  const RowMajor b_by_rows = b;
  on_each_instruction_set([&](int set) {
    CAPTURE(set, depth, cols);
    MatrixXd c = MatrixXd::Zero(a.rows(), cols);
    ev::detail::add_product(c, a, view_of(b));
    ev::detail::add_product(c, a, view_of(b_by_rows));
    CHECK(relative_error(c, 2 * times(a, b)) < 1e-14);
    const MatrixXd turned =
        ev::detail::product_of(view_of(b).transposed(), view_of(a).transposed(), 1);
    CHECK(relative_error(turned.transpose(), times(a, b)) < 1e-14);
  });
}

TEST_CASE("every instruction set solves A U = U diag(values) with an orthogonal U") {
  const Index size = GENERATE(1, 2, 3, 8, 9, 31, 50);
  const MatrixXd root = Random(4).normal(GENERATE(2, 60), size);
  const MatrixXd a = times(root.transpose(), root);
  const VectorXd x = Random(5).normal(size);
  on_each_instruction_set([&](int set) {
    CAPTURE(set, size);
    const ev::detail::SymmetricEigen<double> eigen(a);
    const MatrixXd u = eigen.vectors(size, 1);
    CHECK(relative_error(times(a, u), u * eigen.values().asDiagonal()) < 1e-13);
    CHECK(relative_error(times(u.transpose(), u), MatrixXd::Identity(size, size)) < 1e-13);
    CHECK(relative_error(eigen.components_of(x), times(u.transpose(), x)) < 1e-13);
    CHECK(relative_error(eigen.combine(x), times(u, x)) < 1e-13);
    MatrixXd undone = u;
    eigen.multiply_by_inverse(undone, 1);
    CHECK(relative_error(undone, MatrixXd::Identity(size, size)) < 1e-13);
    CHECK(std::is_sorted(eigen.values().begin(), eigen.values().end(), std::greater<>()));
  });
}

TEMPLATE_TEST_CASE("every instruction set evaluates Gaussians to the last digits", "", float,
                   double) {
  const ev::Vector<TestType> x = ev::Vector<TestType>::LinSpaced(1001, -60, 9);
  const ev::GaussianBasis<TestType> basis(ev::Vector<TestType>::Zero(1), 1);
  const long double floor = std::sqrt(std::numeric_limits<TestType>::min());
  on_each_instruction_set([&](int set) {
    const ev::Matrix<TestType> phi = basis.evaluate(x);
    long double worst = 0;
    for (Index i = 0; i < x.size(); ++i) {
      const TestType square = x(i) * x(i);
      const long double exact = std::exp(-0.5L * square);
      worst = std::max(worst, (std::abs(phi(i) - exact) - 1.001L * floor) / exact);
    }
    CAPTURE(set);
    CHECK(worst < 3 * std::numeric_limits<TestType>::epsilon());
  });
}

TEST_CASE("every instruction set gives the portable path's fit") {
  const auto solver = GENERATE(ev::Solver::fast, ev::Solver::careful);
  const Problem problem = GENERATE(linear_problem(1, 700, 37), linear_problem(2, 21, 70, 6));
  const auto fit = [&] { return ev::fit(problem.x, problem.t, with(ev::Intercept::flat, solver)); };
  const auto portable = [&] {
    const ForcedInstructionSet forced(ev::detail::InstructionSet::portable);
    return fit();
  }();
  const MatrixXd x = Random(6).normal(30, problem.x.cols());
  on_each_instruction_set([&](int set) {
    CAPTURE(set);
    CHECK(difference(fit(), portable, x) < 1e-10);
  });
}

}  // namespace kernels_test
