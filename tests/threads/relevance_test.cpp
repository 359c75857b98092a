#include <evidence/fit_relevance.hpp>

#include <future>
#include <mutex>
#include <set>
#include <thread>
#include <vector>

#include "relevance/dense.hpp"

namespace threaded_relevance_test {

using namespace dense;

ev::RelevanceOptions on_threads(int threads) {
  ev::RelevanceOptions options;
  options.threads = threads;
  options.threshold = 20;  // Keeps the search short.
  return options;
}

TEST_CASE("kernel columns made on several threads give one thread's model") {
  const VectorXd x = VectorXd::LinSpaced(480, -1, 1);
  const VectorXd t =
      VectorXd((-8 * x.array().square()).exp()) + 0.3 * support::Random(1).normal(480);
  // Under the default limit the columns are compressed. Under the lower one, most are made again
  // in each pass.
  const std::uint64_t limit = GENERATE(ev::RelevanceOptions{}.memory_limit, std::uint64_t{400'000});
  const auto fitted = [&](int threads) {
    ev::RelevanceOptions options = on_threads(threads);
    options.memory_limit = limit;
    return ev::fit_rvm(ev::GaussianKernel{0.25}, x, t, options);
  };
  check_same(fitted(3), fitted(1), x, 1e-12);
}

TEST_CASE("a kernel's error on another thread reaches the caller") {
  const VectorXd x = VectorXd::LinSpaced(300, 0, 1);
  std::mutex mutex;
  std::set<std::thread::id> callers;
  const auto kernel = [&](const VectorXd& a, const VectorXd& b) {
    if (a(0) > 0) return a(0) * b(0);
    const std::scoped_lock lock(mutex);
    callers.insert(std::this_thread::get_id());
    return b(0) == 1 ? NAN : 0.0;
  };
  ev::RelevanceOptions options = on_threads(2);
  options.memory_limit = 30'000;  // Too little to compress the columns.
  CHECK_THROWS_SAYING(ev::fit_rvm(kernel, x, x, options), ev::InvalidArgument, "row 299");
  CHECK(callers.size() == 2);
}

TEST_CASE("one relevance model serves many threads") {
  const Problem data = sparse_problem(2, 20, 50);
  const Model shared = GENERATE(true, false) ? ev::fit_ard(data.x, data.t, on_threads(3))
                                             : ev::fit_groups(data.x, data.t, {{"a", {0, 1}}});
  const auto summary = [&] {
    return shared.predict(data.x).stddev().sum() + shared.predict_one(data.x.row(1)).stddev() +
           shared.posterior().covariance().sum() + shared.posterior().stddev().sum();
  };
  std::vector<std::future<double>> results(4);
  for (auto& result : results) result = std::async(std::launch::async, summary);
  for (auto& result : results) CHECK(result.get() == summary());
}

}  // namespace threaded_relevance_test
