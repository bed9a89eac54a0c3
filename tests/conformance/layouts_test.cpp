// Products on views: other layouts than a matrix's, batches, factors at bind, and Kronecker
// products.
#include "conformance/subject.hpp"
#include "support/strided_product.hpp"

namespace kiln::test {
namespace {

using Layouts = Conformance;

const Strides as_matrix{{0, 1}};
const Strides as_packed{{1, 0}};

Matmul sum_of_two(DType dtype = DType::f64) {
  return {.a = {random_operator(7, 6, 0.5), random_operator(7, 3, 0.4, 2)},
          .dtype = dtype,
          .alpha = 0.5,
          .beta = -2};
}

TEST_F(Layouts, AnyStrides) {
  const std::vector<StridedCase> cases{
      {{131}, as_packed, as_packed},
      {{70}, as_packed, as_matrix},
      {{70}, as_matrix, {.order = {1, 0}, .shift = 1}},
      {{33}, {.order = {1, 0}, .gap = 3}, {.order = {0, 1}, .step = -2}},
      {{}, {.order = {0}, .step = -1}, {.order = {0}, .step = 3}}};
  for (const StridedCase& strided : cases)
    EXPECT_TRUE(is_right_in(strided, device(), sum_of_two()));
}

TEST_F(Layouts, Batches) {
  const Strides matrices{.order = {1, 2, 0}, .gap = 3};
  const std::vector<StridedCase> cases{
      {{3, 37}, matrices, matrices},
      {{9, 2, 5}, {.order = {2, 3, 1, 0}, .gap = 1}, {.order = {3, 0, 1, 2}, .gap = 1}}};
  for (const StridedCase& strided : cases)
    EXPECT_TRUE(is_right_in(strided, device(), sum_of_two(DType::f32)));
}

TEST_F(Layouts, BatchesOfAnOperatorForTheMatrixCores) {
  const Strides matrices{.order = {1, 2, 0}, .gap = 2};
  for (const std::int64_t n : {1000, 38, 37})
    EXPECT_TRUE(
        is_right_in({{3, n}, matrices, matrices}, device(), {.a = {random_operator(60, 41, 1)}}));
}

TEST_F(Layouts, FactorsAtBind) {
  Matmul matmul = sum_of_two();
  matmul.scalars = Matmul::Scalars::alpha_and_beta;
  for (const Strides& both : {as_matrix, as_packed}) {
    for (const auto& [alpha, beta] : {std::pair(0.25, 3.0), {-1, 0}, {0, 1}}) {
      matmul.alpha = alpha;
      matmul.beta = beta;
      EXPECT_TRUE(is_right_in({{66}, both, both}, device(), matmul));
    }
  }
}

TEST_F(Layouts, KroneckerProducts) {
  Matmul matmul{.a = {}, .alpha = 2};
  matmul.krons = {kron(random_operator(4, 3, 1), random_operator(2, 3, 1, 2))};
  EXPECT_TRUE(is_right_in({{21}, as_packed, as_packed}, device(), matmul));

  matmul.krons.emplace_back(random_operator(8, 2, 1));
  matmul.scalars = Matmul::Scalars::alpha_and_beta;
  const Strides matrices{{1, 2, 0}};
  for (const double beta : {0.0, 0.5}) {
    matmul.beta = beta;
    EXPECT_TRUE(is_right_in({{2, 19}, matrices, matrices}, device(), matmul));
  }
  EXPECT_LE(device()
                .plan(Matmul{.a = {}, .beta = 1, .columns = 40, .krons = matmul.krons})
                .measure()
                .error,
            1);
}

TEST_F(Layouts, SmallCaseOfEachFamily) {
  Matmul matmul{.a = {random_operator(11, 6, 0.5)}, .beta = 1};
  if (plans_among(matmul, {"stream-c:lanes=32"}).empty())
    GTEST_SKIP() << "its blocks have one thread";
  for (const char* variant :
       {"slab-unrolled:lanes=16,threads=32", "slab-gather:threads=32,tile_kb=1"})
    EXPECT_TRUE(is_right_in({{150}, as_packed, as_packed}, device(), matmul, variant));
}

TEST_F(Layouts, EveryCandidateOnPackedArrays) {
  if (is_cpu()) GTEST_SKIP() << "the emulator checks these, where a CPU would compile too long";
  for (Matmul matmul : {Matmul{.a = {random_operator(21, 35, 1)}, .beta = 1},
                        Matmul{.a = {random_operator(56, 168, 0.9)}},
                        Matmul{.a = {prism_divergence(15, 5)}, .dtype = DType::f32},
                        Matmul{.a = {random_operator(301, 125, 0.03)}, .beta = -1}}) {
    matmul.layout = {ProductLayout::Kind::packed, ProductLayout::Kind::packed};
    const std::set<std::string> names = candidates(matmul);
    const std::vector variants(names.begin(), names.end());
    in_parallel(variants.size(), [&](std::size_t i) {
      EXPECT_TRUE(is_right_in({{5'003}, as_packed, as_packed}, device(), matmul, variants[i]));
    });
  }
}

}  // namespace
}  // namespace kiln::test
