// The matrix cores' layouts and the stages' barriers, with no GPU.
#include "emulated.hpp"
#include "support/guarded_product.hpp"
#include "support/operators.hpp"
#include "support/strided_product.hpp"

namespace kiln::test {
namespace {

class Products : public Emulated {
 protected:
  void expect_right(const Matmul& matmul, const std::string& variant,
                    const Placement& placement) const {
    const MatmulPlan plan = device().plan(matmul, {.variant = variant});
    const GuardedProduct product(device(), matmul, placement);
    const Launch launch = plan.bind(product.b(), product.c());
    for (int run = 0; run < 2; ++run) {  // The first must leave the counter of tiles at 0.
      product.reset_c();
      product.stream().launch(launch);
      EXPECT_TRUE(product.holds_result()) << variant << ", run " << run;
    }
  }
};

TEST_P(Products, EveryPathOfThePanelKernel) {
  const std::vector<Matmul> products{
      {.a = {random_operator(37, 45, 1)}},
      {.a = {random_operator(70, 11, 0.3), random_operator(70, 58, 0.1, 2)},
       .alpha = 0.5,
       .beta = 2},
      {.a = {prism_divergence(6, 3)}, .dtype = DType::f32, .beta = 1}};
  for (const Matmul& matmul : products) {
    for (const char* parameters : {"default", "producers=1,residents=2,stages=2,warps=2,width=1",
                                   "panels=1,ring_kb=16,value_bytes=2,warps=1,width=1",
                                   "panels=2,stages=3,streamed=1,unroll=2,warps=4"}) {
      expect_right(matmul, std::string("panel-async:") + parameters, Placement::aligned(404));
    }
    expect_right(matmul, "panel-async:aligned=0,warps=3", Placement::odd(131));
    for (const char* parameters :
         {"default", "early=1,panels=1,prefetch_mb=1,warps=2", "panels=16"})
      expect_right(matmul, std::string("panel-direct:") + parameters, Placement::aligned(404));
  }
}

TEST_P(Products, FamiliesThatCopyAsynchronously) {
  const Matmul matmul{.a = {random_operator(21, 30, 0.5)}, .beta = -1};
  for (const char* variant : {"looped-async:columns=2,slab=8,teams=2", "split-rows-async:parts=3"})
    expect_right(matmul, variant, Placement::aligned(150));
}

const Strides by_row{{0, 1}};
const Strides by_column{{1, 0}};

TEST_P(Products, PanelKernelOnTransposedOperands) {
  const StridedCase packed{{116}, by_column, by_column};
  // Each remainder of k lays the columns out in another way.
  for (const int k : {13, 14, 12, 16}) {
    const Matmul matmul{.a = {random_operator(k + 5, k, 0.7)},
                        .dtype = k == 14 ? DType::f32 : DType::f64,
                        .beta = k % 4 == 0 ? 0.0 : 1.0};
    for (const std::string staged : {"0", "1"})
      EXPECT_TRUE(is_right_in(packed, device(), matmul,
                              "panel-async:staged=" + staged + ",warps=2,width=2"));
  }
  const Matmul sum{.a = {random_operator(22, 10, 0.3), random_operator(22, 58, 0.1, 2)},
                   .alpha = 0.5,
                   .beta = 2,
                   .scalars = Matmul::Scalars::alpha_and_beta};
  const Strides padded{.order = {2, 1, 0}, .gap = 1};
  const Strides matrices{.order = {1, 2, 0}, .gap = 2};
  const std::string slabs = "panel-async:producers=2,ring_kb=16,warps=2,width=1";
  for (const StridedCase& strided : std::vector<StridedCase>{packed,
                                                             {{50}, by_row, by_column},
                                                             {{50}, by_column, by_row},
                                                             {{3, 22}, matrices, matrices}})
    EXPECT_TRUE(is_right_in(strided, device(), sum, slabs));
  EXPECT_TRUE(
      is_right_in({{7, 5}, padded, padded}, device(), sum, "panel-async:aligned=0,warps=2"));
}

TEST_P(Products, SlabFamilies) {
  const StridedCase packed{{333}, by_column, by_column};
  const Strides padded{.order = {1, 0}, .gap = 3, .shift = 1};
  for (const Matmul& matmul :
       {Matmul{.a = {random_operator(9, 12, 0.4)}},
        Matmul{.a = {random_operator(70, 7, 0.3)}, .dtype = DType::f32, .beta = 1},
        Matmul{.a = {random_operator(8, 5, 0.5), random_operator(8, 6, 0.5, 2)},
               .alpha = 3,
               .scalars = Matmul::Scalars::alpha_and_beta}}) {
    for (const char* variant :
         {"slab-unrolled:lanes=32,threads=64", "slab-gather:threads=32,tile_kb=2"})
      EXPECT_TRUE(is_right_in(packed, device(), matmul, variant));
    for (const char* variant : {"slab-unrolled:stream_b=1", "slab-gather:stages=2,threads=64"})
      EXPECT_TRUE(is_right_in({{77}, padded, padded}, device(), matmul, variant));
  }
}

TEST_P(Products, AreTheKernelsThatTheGpuWouldGet) {
  const Matmul matmul{.a = {random_operator(120, 90, 1)}};
  const std::string gpu = GetParam();
  std::vector<GeneratedKernel> real;
  try {
    real = generate(matmul, {gpu.starts_with("gfx") ? "hip" : "cuda", gpu, "panel-async:default"});
  } catch (const Error& error) {
    GTEST_SKIP() << error.what();
  }
  const GeneratedKernel emulated = generate(matmul, {"emulator", "", "panel-async:default"}).at(0);
  EXPECT_FALSE(emulated.tables.empty());
  EXPECT_TRUE(emulated.tables == real.at(0).tables);
  EXPECT_EQ(emulated.layout.at("threads"), real.at(0).layout.at("threads"));
  EXPECT_EQ(emulated.layout.at("stages"), real.at(0).layout.at("stages"));
  if (gpu != "gfx90a") return;
  const GeneratedKernel newer = generate(matmul, {"hip", "gfx942", "panel-async:default"}).at(0);
  EXPECT_EQ(newer.source, real.at(0).source);
  EXPECT_TRUE(newer.tables == emulated.tables);
}

INSTANTIATE_TEST_SUITE_P(On, Products, emulated_gpus(),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace kiln::test
