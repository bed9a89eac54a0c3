// The cuda and hip plugins compile with no GPU.
#include <gmock/gmock.h>

#include <algorithm>
#include <cstring>

#include "support/environment.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

using testing::HasSubstr;
using testing::Not;

struct Toolchain {
  std::string backend;
  std::string architecture;
  int elf_machine;
};
void PrintTo(const Toolchain& t, std::ostream* out) { *out << t.backend << "-" << t.architecture; }

constexpr int em_cuda = 190;
constexpr int em_amdgpu = 224;

int elf_machine(const std::vector<std::byte>& binary) {
  if (binary.size() < 64 || std::memcmp(binary.data(), "\177ELF", 4) != 0) return -1;
  return std::to_integer<int>(binary[18]);
}

Matmul small_product(DType dtype) {
  return {.a = {random_operator(9, 7, 0.6), random_operator(9, 3, 0.5)},
          .dtype = dtype,
          .alpha = -0.5,
          .beta = 2};
}

/// Why this toolchain cannot compile here, or nothing.
std::string absence_of(const Toolchain& t) {
  try {
    const Matmul matmul = small_product(DType::f64);
    const std::string usual = generate(matmul, {t.backend, "", "stream-c"}).at(0).architecture;
    if (usual.front() != t.architecture.front()) return "the plugin was built for " + usual;
    generate(matmul, {t.backend, "", "stream-c:columns=1", true});
  } catch (const Error& error) {
    if (error.status() != Status::unavailable) throw;
    return error.what();
  }
  return {};
}

class Compiles : public testing::TestWithParam<Toolchain> {
 protected:
  void SetUp() override {
    if (const std::string reason = absence_of(GetParam()); !reason.empty()) GTEST_SKIP() << reason;
  }

  static void expect_binaries(DType dtype, const std::string& variant) {
    const Toolchain& t = GetParam();
    const auto kernels = generate(small_product(dtype), {t.backend, t.architecture, variant, true});
    int compiled = 0;
    for (const GeneratedKernel& kernel : kernels) {
      SCOPED_TRACE(kernel.variant);
      if (!kernel.refusal.empty()) continue;
      ++compiled;
      EXPECT_EQ(elf_machine(kernel.binary), t.elf_machine);
      if (dtype == DType::f32 && !kernel.variant.starts_with("panel")) {  // Those widen it.
        EXPECT_THAT(kernel.source, Not(HasSubstr("double")));
      }
      if (t.elf_machine == em_cuda) {
        EXPECT_GT(kernel.resources.registers.value_or(0), 0);
        EXPECT_TRUE(kernel.resources.spill_bytes.has_value());
      }
    }
    EXPECT_GE(compiled, variant.empty() ? 5 : 1);
  }

 private:
  ScopedFolder cache_{"KILN_CACHE_DIR"};
};

TEST_P(Compiles, EveryCandidateOfTheConfig) {
  for (const DType dtype : {DType::f64, DType::f32}) expect_binaries(dtype, "");
}

TEST_P(Compiles, FamiliesThatShareMemory) {
  expect_binaries(DType::f64, "split-k:columns=2,parts=3");
  expect_binaries(DType::f32, "split-rows:columns=4,parts=3");
}

TEST_P(Compiles, TheMatrixCores) {
  const Toolchain& t = GetParam();
  for (const DType dtype : {DType::f64, DType::f32}) {
    const GeneratedKernel kernel =
        generate(small_product(dtype), {t.backend, t.architecture, "panel-async:default", true})
            .at(0);
    EXPECT_THAT(kernel.source,
                HasSubstr(t.elf_machine == em_cuda ? "m16n8k4" : "mfma_f64_16x16x4"));
    EXPECT_EQ(elf_machine(kernel.binary), t.elf_machine);
  }
}

TEST_P(Compiles, EveryReductionOfTheConfig) {
  const Toolchain& t = GetParam();
  int compiled = 0;
  for (const Reduce& reduce : {Reduce{Reduction::max_abs, DType::f16, true},
                               Reduce{Reduction::error_norm, DType::f64, false, 1000, 8}}) {
    for (const GeneratedKernel& kernel : generate(reduce, {t.backend, t.architecture, "", true})) {
      if (!kernel.refusal.empty()) continue;
      ++compiled;
      EXPECT_EQ(elf_machine(kernel.binary), t.elf_machine) << kernel.variant;
    }
  }
  EXPECT_GE(compiled, 5);
}

TEST_P(Compiles, EachCholeskyFamily) {
  const Toolchain& t = GetParam();
  for (const auto& [order, variant] : {std::pair{7, "cholesky-tiled:rows=2"},
                                       {70, "cholesky-tiled:width=4"},
                                       {70, "cholesky-serial:threads=64"}}) {
    const Cholesky cholesky{order, DType::f64, Cholesky::Step::factor_solve, 3, 1e-9};
    const auto kernels = generate(cholesky, {t.backend, t.architecture, variant, true});
    EXPECT_EQ(elf_machine(kernels.at(0).binary), t.elf_machine) << variant;
  }
}

INSTANTIATE_TEST_SUITE_P(, Compiles,
                         testing::Values(Toolchain{"cuda", "sm_90", em_cuda},
                                         Toolchain{"hip", "gfx90a", em_amdgpu},
                                         Toolchain{"hip", "sm_90", em_cuda}));

TEST(Cuda, WaitsForItsPredecessorOnlyWhereLaunchesOverlap) {
  if (const auto reason = absence_of({"cuda", "sm_90"}); !reason.empty()) GTEST_SKIP() << reason;
  const auto source = [](const std::string& architecture) {
    return generate(small_product(DType::f64), {"cuda", architecture, "looped:columns=2", true})
        .at(0)
        .source;
  };
  const std::string hopper = source("sm_90");
  ASSERT_THAT(hopper, HasSubstr("__ldg"));
  EXPECT_LT(hopper.find("griddepcontrol.wait"), hopper.find("__ldg"));
  EXPECT_THAT(source("sm_80"), Not(HasSubstr("griddepcontrol")));

  // Only the tables may be loaded before the wait.
  for (const char* operand : {"__restrict__", "__ldg((double2*)place_"}) {
    EXPECT_THAT(source("sm_80"), HasSubstr(operand));
    EXPECT_THAT(hopper, Not(HasSubstr(operand)));
  }
}

TEST(Hip, SurvivesArchitecturesOnWhichHiprtcAborts) {
  if (const auto reason = absence_of({"hip", "gfx90a"}); !reason.empty()) GTEST_SKIP() << reason;
  const auto compile = [](const std::string& architecture) {
    return generate(small_product(DType::f64), {"hip", architecture, "stream-c:columns=1", true});
  };
  EXPECT_TRUE(fails(Status::invalid_argument, "unknown AMD architecture 'gfx90z'",
                    [&] { compile("gfx90z"); }));
  try {
    EXPECT_EQ(elf_machine(compile("gfx942").at(0).binary), em_amdgpu);
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), HasSubstr("cannot compile for gfx942"));
  }
}

}  // namespace
}  // namespace kiln::test
