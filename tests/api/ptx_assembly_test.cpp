// Assembles every PTX candidate, which needs the CUDA Toolkit but no GPU.
#include <gmock/gmock.h>

#include <regex>
#include <set>

#include "support/environment.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

using testing::HasSubstr;
using testing::Not;

class Ptx : public testing::Test {
 protected:
  void SetUp() override {
    try {
      generate(small_, {"ptx", "sm_80", "stream-c:default", true});
    } catch (const Error& error) {
      if (error.status() != Status::unavailable) throw;
      GTEST_SKIP() << error.what();
    }
  }

  std::set<std::string> variants(const std::string& architecture) const {
    std::set<std::string> names;
    for (const GeneratedKernel& kernel : generate(small_, {"ptx", architecture}))
      names.insert(kernel.variant);
    return names;
  }

  const Matmul small_{.a = {from_rows({{1, 2}})}};
};

class PtxAssembly : public Ptx, public testing::WithParamInterface<const char*> {};

TEST_P(PtxAssembly, EveryCandidateAssembles) {
  const std::vector<Matmul> products{
      {.a = {random_operator(125, 20, 0.06)}},
      {.a = {random_operator(125, 9, 0.05), random_operator(125, 14, 0.05, 2)},
       .dtype = DType::f32,
       .beta = 0.5},
      {.a = {random_operator(125, 20, 0.06)},
       .layout = {ProductLayout::Kind::packed, ProductLayout::Kind::packed},
       .scalars = Matmul::Scalars::alpha_and_beta}};
  for (const std::string& variant : variants(GetParam())) {
    int assembled = 0;
    for (const Matmul& matmul : products) {
      const GeneratedKernel kernel = generate(matmul, {"ptx", GetParam(), variant, true}).at(0);
      if (!kernel.refusal.empty()) continue;
      ++assembled;
      EXPECT_THAT(kernel.source, HasSubstr(std::string(".target ") + GetParam() + "\n"));
      EXPECT_FALSE(kernel.binary.empty()) << variant;
      EXPECT_GT(kernel.resources.registers, 0) << variant;
    }
    EXPECT_GT(assembled, 0) << variant;
  }
}

TEST_F(Ptx, EachWayOfFeedingByTmaAssembles) {
  using enum ProductLayout::Kind;
  const auto expect_copy = [](int k, ProductLayout layout, const std::string& instruction) {
    const Matmul matmul{.a = {random_operator(16, k, 0.5)}, .layout = layout};
    const GeneratedKernel kernel =
        generate(matmul, {"ptx", "sm_90", "panel-tma:warps=2", true}).at(0);
    EXPECT_THAT(kernel.source, HasSubstr("cp.async.bulk." + instruction)) << kernel.refusal;
    EXPECT_EQ(kernel.resources.spill_bytes, 0);
  };
  expect_copy(35, {packed, packed}, "shared");
  expect_copy(40, {packed, packed}, "tensor.2d");
  expect_copy(40, {interleaved, interleaved, 1}, "tensor.3d");
}

TEST_P(PtxAssembly, EveryReductionAssembles) {
  for (const Reduce& reduce :
       {Reduce{Reduction::error_norm, DType::f64, true}, Reduce{Reduction::max_abs, DType::bf16}}) {
    int assembled = 0;
    for (const GeneratedKernel& kernel : generate(reduce, {"ptx", GetParam(), "", true})) {
      if (!kernel.refusal.empty()) continue;
      ++assembled;
      EXPECT_FALSE(kernel.binary.empty()) << kernel.variant;
      EXPECT_EQ(kernel.resources.spill_bytes, 0) << kernel.variant;
    }
    EXPECT_GE(assembled, 3);
  }
}

INSTANTIATE_TEST_SUITE_P(For, PtxAssembly,
                         testing::Values("sm_80", "sm_86", "sm_89", "sm_90", "sm_100", "sm_120"),
                         [](const auto& info) { return info.param; });

TEST_F(Ptx, UnlistedGpuGetsPlainPtxAndTheDefaultConfig) {
  EXPECT_EQ(variants("sm_130"), variants("sm_86"));
  EXPECT_NE(variants("sm_130"), variants("sm_80"));
  EXPECT_THAT(generate(small_, {"ptx", "sm_130"}).at(0).source, HasSubstr(".target sm_80\n"));
  EXPECT_TRUE(fails(Status::unsupported, "the oldest is sm_75", [&] { variants("sm_60"); }));
  EXPECT_TRUE(
      fails(Status::invalid_argument, "not an NVIDIA architecture", [&] { variants("gfx90a"); }));
}

TEST_F(Ptx, FamiliesNeedTheirHardware) {
  EXPECT_THAT(generate(small_, {"ptx", "sm_80", "panel-tma"}).at(0).refusal,
              HasSubstr("needs sm_90"));
  EXPECT_THAT(generate(small_, {"ptx", "sm_75", "panel-async:default"}).at(0).refusal,
              HasSubstr("no f64 matrix cores"));
  EXPECT_THAT(generate(small_, {"ptx", "sm_80", "panel-async:default"}).at(0).source,
              HasSubstr("m8n8k4"));
}

TEST_F(Ptx, OperandsOfADependentLaunchAreReadCoherently) {
  for (const char* variant : {"stream-c:default", "split-rows:default", "split-k:default"})
    EXPECT_THAT(generate(small_, {"ptx", "sm_90", variant}).at(0).source, Not(HasSubstr(".nc.")));
  for (const GeneratedKernel& kernel : generate(Reduce{}, {"ptx", "sm_90"}))
    EXPECT_THAT(kernel.source, Not(HasSubstr(".nc."))) << kernel.variant;
}

TEST_F(Ptx, ElementKernelsOverlapOnlyIfTheyAreBrief) {
  element::Tracer tracer("twice");
  tracer.result("v", 2 * element::Field(tracer.array("u", {64})));
  PerElement work{tracer.finish()};
  const auto source = [&](std::int64_t elements, const char* architecture) {
    work.elements = elements;
    return generate(work, {"ptx", architecture, "element:default"}).at(0).source;
  };
  const std::string brief = source(10'000, "sm_90");
  ASSERT_THAT(brief, HasSubstr("griddepcontrol.wait"));
  EXPECT_LT(brief.find("prefetch.global"), brief.find("griddepcontrol.wait"));
  EXPECT_LT(brief.find("griddepcontrol.wait"), brief.find("ld.global"));
  EXPECT_THAT(brief, Not(HasSubstr(".nc.")));
  for (const std::string& plain : {source(1'000'000, "sm_90"), source(10'000, "sm_80")}) {
    EXPECT_THAT(plain, HasSubstr(".nc."));
    EXPECT_THAT(plain, Not(HasSubstr("griddepcontrol")));
  }
}

TEST_F(Ptx, BulkCopiesAreFencedAndNameTheBlocksOwnMemory) {
  const std::regex fenced_release(
      R"(fence\.proxy\.async[^\n]*\n(\t(mad|add)[^\n]*\n)*\tmbarrier\.arrive\.shared)");
  for (const GeneratedKernel& kernel :
       {generate(small_, {"ptx", "sm_120", "panel-tma:default"}).at(0),
        generate(Reduce{}, {"ptx", "sm_120", "reduce-tma:default"}).at(0)}) {
    EXPECT_TRUE(std::regex_search(kernel.source, fenced_release)) << kernel.variant;
    EXPECT_THAT(kernel.source, HasSubstr("shared::cta.global"));
    EXPECT_THAT(kernel.source, Not(HasSubstr("shared::cluster")));
  }
}

TEST_F(Ptx, TmaReductionSaysWhyItIsRuledOut) {
  const auto tma = [](const std::string& architecture, std::int64_t columns, const char* variant) {
    return generate(Reduce{.dtype = DType::f32, .columns = columns}, {"ptx", architecture, variant})
        .at(0);
  };
  for (const char* architecture : {"sm_90", "sm_100", "sm_120"})
    EXPECT_THAT(tma(architecture, 4096, "reduce-tma").source, HasSubstr("cp.async.bulk"));
  EXPECT_EQ(tma("sm_90", 4096, "reduce-tma").alignment, 16);
  EXPECT_THAT(tma("sm_89", 4096, "reduce-tma").refusal, HasSubstr("needs sm_90"));
  EXPECT_THAT(tma("sm_90", 4095, "reduce-tma").refusal, HasSubstr("rows of 16384 bytes or more"));
}

TEST_F(Ptx, AnotherArchitectureMissesTheCache) {
  const ScopedFolder cache("KILN_CACHE_DIR");
  for (const char* architecture : {"sm_86", "sm_89", "sm_86"})
    generate(small_, {"ptx", architecture, "stream-c:default", true});
  EXPECT_EQ(cache_info().binaries, 2);
}

}  // namespace
}  // namespace kiln::test
