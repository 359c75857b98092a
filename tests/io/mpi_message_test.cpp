// What the ranks send each other. tests/mpi runs the exchange itself.

#include "support/catch.hpp"
#include "support/problems.hpp"

#include <evidence/io/detail/mpi/message.hpp>
#include <evidence/search/surface.hpp>

namespace mpi_message_test {

namespace ev = evidence;
using Statistics = ev::SufficientStatistics<double>;

TEST_CASE("A message holds the statistics in O(M^2) numbers", "[io]") {
  const ev::StatisticsOptions options{2, GENERATE(ev::Solver::automatic, ev::Solver::fast)};
  const int rows = GENERATE(3, 5000);
  const int single_rows = GENERATE(0, 100);
  support::Random random(1);
  Statistics sent(4, options);
  sent.add(random.normal(rows, 4), random.normal(rows, 2),
           ev::Precisions(random.normal(rows).cwiseAbs()));
  for (int i = 0; i < single_rows; ++i) sent.add_row(random.normal(4), random.normal(2));

  using ev::detail::Access;
  const auto message = ev::detail::mpi::pack(Access::state(sent));
  CHECK(message.size() <= 2 * 8 * 8);
  const auto received = Access::make<Statistics>(
      ev::detail::mpi::unpack(message, Access::state(Statistics(4, options))));
  CHECK(received.rows() == sent.rows());
  const auto evidence_of = [](const Statistics& statistics) {
    return ev::log_evidence(ev::Spectrum<double>(statistics, ev::Intercept::none).for_target(1),
                            {ev::Alpha{2}, ev::Beta{3}});
  };
  CHECK_THAT(evidence_of(received), WithinRel(evidence_of(sent), 1e-12));
}

}  // namespace mpi_message_test
