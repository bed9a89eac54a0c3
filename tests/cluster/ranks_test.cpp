#include <algorithm>

#include "support/environment.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

/// PoCL reads it as it starts.
const ScopedVariable three_devices("POCL_DEVICES", "pthread pthread pthread");

class Ranks : public OpenclTest {
 protected:
  void SetUp() override {
    OpenclTest::SetUp();
    if (IsSkipped()) return;
    const std::vector<BackendInfo> all = backends();
    const auto has_others = [](const BackendInfo& backend) {
      return backend.devices.size() != (backend.name == "opencl" ? 3 : 0);
    };
    if (std::ranges::any_of(all, has_others)) GTEST_SKIP() << "this needs PoCL and no other device";
  }

  static int device_of(const char* variable, const char* rank, const char* backend = "opencl") {
    const ScopedVariable set(variable, rank);
    return open(backend).info().index;
  }

  const ScopedVariable not_cpu_{"KILN_CC", "absent-compiler"};  // So that `auto` takes PoCL.
  const ScopedVariable not_open_mpi_{"OMPI_COMM_WORLD_LOCAL_RANK", ""};
  const ScopedVariable not_mpich_{"MPI_LOCALRANKID", ""};
  const ScopedVariable not_slurm_{"SLURM_LOCALID", ""};
};

TEST_F(Ranks, TakeTheDevicesInTurn) {
  EXPECT_EQ(open("opencl").info().index, 0);
  for (const char* variable : {"OMPI_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID", "SLURM_LOCALID"}) {
    EXPECT_EQ(device_of(variable, "0"), 0);
    EXPECT_EQ(device_of(variable, "2"), 2);
    EXPECT_EQ(device_of(variable, "4"), 1);
    EXPECT_EQ(device_of(variable, "2", "auto"), 2);
    EXPECT_EQ(device_of(variable, "2", "opencl:1"), 1);
  }
}

TEST_F(Ranks, OfMpirunComeBeforeSlurms) {
  const ScopedVariable batch_script("SLURM_LOCALID", "0");
  EXPECT_EQ(device_of("OMPI_COMM_WORLD_LOCAL_RANK", "1"), 1);
  EXPECT_EQ(device_of("MPI_LOCALRANKID", "2"), 2);
}

TEST_F(Ranks, ThatAreNotNumbersAreRejectedUnlessADeviceIsNamed) {
  for (const char* rank : {"-1", "1x", "one", "99999999999"}) {
    EXPECT_TRUE(fails(Status::invalid_argument, std::string("SLURM_LOCALID is '") + rank + "'",
                      [&] { device_of("SLURM_LOCALID", rank, "auto"); }));
    EXPECT_EQ(device_of("SLURM_LOCALID", rank, "opencl:2"), 2);
  }
}

TEST_F(Ranks, ThatPinAChoiceGetItsFallbackToo) {
  const Matmul matmul{.a = {from_rows({{1, 2}})}, .columns = 1000};
  const Explanation first = device().plan(matmul).explain();
  const Explanation second = open("opencl:1").plan(matmul, {.variant = first.variant}).explain();
  EXPECT_NE(first.fallback, "");
  EXPECT_EQ(second.variant, first.variant);
  EXPECT_EQ(second.fallback, first.fallback);
}

}  // namespace
}  // namespace kiln::test
