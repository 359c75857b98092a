// Fits one model to files that are shared out among the ranks:
//
//   mpiexec -n 4 shards COLUMNS FILE...
//
// A line of a file has COLUMNS inputs and then the target, with spaces between them.

#include <evidence/evidence.hpp>
#include <evidence/io/mpi.hpp>

#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>
#include <stdexcept>
#include <string>

namespace ev = evidence;

namespace {

void add_file(const std::string& path, ev::SufficientStatistics<double>& statistics) {
  std::ifstream file(path);
  const Eigen::Index columns = statistics.columns();
  long number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    std::istringstream cells(line);
    if ((cells >> std::ws).eof()) continue;
    Eigen::VectorXd row(columns + 1);
    for (double& value : row) cells >> value;
    if (std::string rest; !cells || cells >> rest) {
      throw std::invalid_argument(path + ", line " + std::to_string(number) + ": expected " +
                                  std::to_string(columns + 1) + " numbers");
    }
    statistics.add_row(row.head(columns), row(columns));
  }
  if (!file.eof()) throw std::runtime_error("cannot read " + path);
}

}  // namespace

int main(int argc, char** argv) {
  // A fit starts threads, though only this one calls MPI.
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);

  int status = 0;
  try {
    const auto statistics = ev::all_reduce(MPI_COMM_WORLD, [&] {
      if (argc < 2) throw std::invalid_argument("usage: shards COLUMNS FILE...");
      ev::SufficientStatistics<double> shard(std::atoi(argv[1]));
      for (int file = 2 + rank; file < argc; file += ranks) add_file(argv[file], shard);
      return shard;
    });
    const ev::Model<double> model(ev::LinearBasis<double>(statistics.columns()),
                                  ev::Spectrum<double>(statistics));
    if (rank == ranks - 1) {  // Any rank would do: all have the same model.
      std::cout.precision(10);
      std::cout << model << "mean          " << model.posterior().mean().transpose() << '\n';
    }
  } catch (const std::exception& error) {
    std::cerr << "rank " + std::to_string(rank) + " stops: " + error.what() + '\n';
    status = 1;
  }
  MPI_Finalize();
  return status;
}
