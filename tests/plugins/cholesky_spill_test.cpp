// Register tiles stay in registers, in every candidate that Hopper would try.
#include "support/environment.hpp"

namespace kiln::test {
namespace {

class CholeskyOnHopper : public testing::TestWithParam<const char*> {};

TEST_P(CholeskyOnHopper, TilesOfOrder32NeverSpill) {
  for (const DType dtype : {DType::f64, DType::f32}) {
    for (const Cholesky::Step step : {Cholesky::Step::factor, Cholesky::Step::factor_solve}) {
      std::vector<GeneratedKernel> kernels;
      try {
        kernels = generate(Cholesky{32, dtype, step, 32}, {GetParam(), "sm_90", "", true});
      } catch (const Error& error) {
        if (error.status() != Status::unavailable) throw;
        GTEST_SKIP() << error.what();
      }
      std::erase_if(kernels, [](const GeneratedKernel& kernel) { return !kernel.refusal.empty(); });
      ASSERT_FALSE(kernels.empty());
      for (const GeneratedKernel& kernel : kernels) {
        SCOPED_TRACE(testing::Message()
                     << kernel.variant << " " << name_of(step) << " " << name_of(dtype));
        // Enough registers for a row of each tile, or the kernel is not the one that is meant.
        const int tiles = step == Cholesky::Step::factor ? 1 : 2;
        EXPECT_GT(kernel.resources.registers, tiles * (dtype == DType::f64 ? 64 : 32));
        EXPECT_EQ(kernel.resources.spill_bytes, 0);
        EXPECT_EQ(kernel.resources.local_bytes, 0);
      }
    }
  }
}

INSTANTIATE_TEST_SUITE_P(, CholeskyOnHopper, testing::Values("ptx", "cuda"),
                         [](const auto& tested) { return tested.param; });

}  // namespace
}  // namespace kiln::test
