// One product on many GPUs. Columns are independent, so each rank takes a share of them, on its own
// device. Rank 0 tunes for all, so that no time is wasted and every rank rounds alike.
//
// Usage: mpirun -n 2 --bind-to none kiln-mpi [BACKEND]
#include <mpi.h>

#include <cstdint>
#include <iostream>
#include <kiln/kiln.hpp>
#include <string>
#include <vector>

namespace {

constexpr std::int64_t all_columns = 100'001;

void broadcast(std::string& text) {
  int size = static_cast<int>(text.size());
  MPI_Bcast(&size, 1, MPI_INT, 0, MPI_COMM_WORLD);
  text.resize(size);
  MPI_Bcast(text.data(), size, MPI_CHAR, 0, MPI_COMM_WORLD);
}

bool run_share(const char* backend, int rank, int ranks) {
  const kiln::Device device = kiln::open(backend);
  const double values[] = {1, 2, 0, 0, 0, 3};
  // Every rank plans for the same n, though the shares may differ.
  const kiln::Matmul matmul{.a = {kiln::Operator(2, 3, values, 3)}, .columns = all_columns / ranks};

  kiln::PlanOptions options{.tune = kiln::Tune::cached};
  if (rank == 0) options.variant = device.plan(matmul, options).explain().variant;
  broadcast(options.variant);
  const kiln::MatmulPlan plan = device.plan(matmul, options);

  const std::int64_t n = all_columns * (rank + 1) / ranks - all_columns * rank / ranks;
  const kiln::Stream stream = device.create_stream();
  const kiln::Matrix b = device.allocate(kiln::DType::f64, 3, n);
  const kiln::Matrix c = device.allocate(kiln::DType::f64, 2, n);
  stream.upload<double>(b, std::vector(3 * n, rank + 1.0));
  stream.launch(plan.bind(b, c));

  std::cout << "rank " + std::to_string(rank) + " on " + device.info().backend + ":" +
                   std::to_string(device.info().index) + " ran " + plan.explain().variant + "\n";
  return stream.download<double>(c) == std::vector(2 * n, 3 * (rank + 1.0));
}

}  // namespace

int main(int argc, char** argv) try {
  int rank = 0;
  int ranks = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const bool right = run_share(argc > 1 ? argv[1] : "auto", rank, ranks);
  MPI_Finalize();
  return right ? 0 : 1;
} catch (const kiln::Error& error) {
  std::cerr << error.what() << '\n';
  // The other ranks may be waiting for this one.
  return MPI_Abort(MPI_COMM_WORLD, error.status() == kiln::Status::unavailable ? 3 : 1);
}
