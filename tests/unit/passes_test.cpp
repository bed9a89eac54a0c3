// What the passes leave of small kernels, as PTX.
#include <gmock/gmock.h>

#include "codegen/builder.hpp"
#include "codegen/print.hpp"
#include "nvidia/matrix_cores.hpp"
#include "ops/matmul/families.hpp"
#include "support/operators.hpp"
#include "unit/products.hpp"

namespace kiln::test {
namespace {

using codegen::Builder;
using codegen::Cache;
using codegen::Pointer;
using codegen::Scalar;
using codegen::Value;
using codegen::Variable;
using testing::HasSubstr;
using testing::Not;

Target hopper_ptx() {
  return {.language = Language::ptx,
          .ptx_version = "8.0",
          .architecture = "sm_90",
          .subgroup_width = 32,
          .max_threads = 1024,
          .max_shared_bytes = 227 * 1024,
          .has_f64 = true,
          .dependent_launch = true,
          .has_async_copies = true,
          .matrix_cores = nvidia::matrix_cores(90, Language::ptx)};
}

int occurrences(const std::string& text, const std::string& part) {
  int count = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++count;
  return count;
}

class Passes : public testing::Test {
 protected:
  std::string text(const Target& target = hopper_ptx()) const {
    return codegen::print(k.kernel(), target).text;
  }

  Builder k{"k", 32};
  Pointer x = k.pointer_parameter("x", Scalar::f64);
  Value a = k.parameter("a", Scalar::f64);
  Value b = k.parameter("b", Scalar::f64);
};

TEST_F(Passes, ComputeAValueOnceWhereItIsInScope) {
  k.when(a < b, [&] { x.store(sqrt(a)); });
  (x + 1).store(sqrt(a));
  k.when(a < b, [&] { (x + 2).store(sqrt(a)); });
  EXPECT_EQ(occurrences(text(), "sqrt"), 2);
  EXPECT_EQ(occurrences(text(), "setp"), 1);
}

TEST_F(Passes, FoldConstantsAndTheirBranches) {
  const Value three = k.constant(Scalar::u32, 0) - 1 + 4;
  k.when(three < 3, [&] { x.store(sqrt(a)); });
  k.when(equal(three, 3), [&] { x.store(a / sqrt(three.to(Scalar::f64) + 1) * 1); });
  EXPECT_THAT(text(), HasSubstr("%a_fd0, 0d4000000000000000;"));
  for (const char* gone : {"sqrt", "bra", "mul", "add"})
    EXPECT_EQ(occurrences(text(), std::string("\t") + gone), 0) << gone;
  EXPECT_THAT(text(), Not(HasSubstr("@")));
}

TEST_F(Passes, KeepWhatDiffersForZerosAndNan) {
  x.store(a + 0);
  (x + 1).store(a * 0);
  (x + 2).store(a * -0.0);
  EXPECT_EQ(occurrences(text(), "add.rn"), 1);
  EXPECT_EQ(occurrences(text(), "mul.rn"), 2);
}

TEST_F(Passes, DropWhatNothingNeeds) {
  const Variable unused(a);
  k.repeat(0, k.thread_index(), 1, [&](const Value&) {
    k.when(a < b, [&] { unused.set(sqrt(unused.get() + x.load())); });
    x.store(b);
  });
  for (const char* gone : {"sqrt", "ld.global", "setp.lt.f64"})
    EXPECT_THAT(text(), Not(HasSubstr(gone)));
  EXPECT_THAT(text(), HasSubstr("st.global"));
}

TEST_F(Passes, ContractOnlyAProductWithOneUse) {
  x.store(a - a * b);
  const Value square = a * a;
  (x + 1).store(square + b);
  (x + 2).store(square);
  EXPECT_EQ(occurrences(text(), "fma.rn"), 1);
  EXPECT_EQ(occurrences(text(), "mul.rn"), 1);

  ir::Kernel exact = k.kernel();
  exact.rounds_products = true;
  EXPECT_THAT(codegen::print(exact, hopper_ptx()).text, Not(HasSubstr("fma")));
}

TEST_F(Passes, NameValuesByRoleAndMarkStages) {
  k.stage("Scale.");
  x.store(k.named("scaled", x.load() * a));
  EXPECT_THAT(text(), HasSubstr("// Scale.\n"));
  EXPECT_THAT(text(), HasSubstr("mul.rn.f64 %scaled_fd0, %x_fd0, %a_fd0;"));
}

TEST_F(Passes, CopiesAndPrefetchesFallBackToLoads) {
  const Pointer tile = k.shared(Scalar::f64, 4);
  k.copy_async(tile, x, 2);
  k.copy_async(tile + 2, x + 2, 2);
  k.finish_copies();
  EXPECT_EQ(occurrences(text(), "cp.async.cg"), 2);

  Target older = hopper_ptx();
  older.has_async_copies = false;
  const std::string plain = text(older);
  EXPECT_THAT(plain, Not(HasSubstr("cp.async")));
  EXPECT_LT(plain.rfind("ld.global"), plain.find("st.shared"));
  EXPECT_LT(plain.rfind("st.shared"), plain.find("bar.sync"));
}

TEST_F(Passes, ADependentLaunchReadsOnlyConstantsPastTheCoherentCache) {
  k.await_predecessor();
  const Value operand = (x + 1).load(1, Cache::read_only);
  x.store(operand + (x + 2).load(1, Cache::constant));
  EXPECT_THAT(text(), HasSubstr("ld.global.f64 %x_fd0, [%x_rd0+8]"));
  EXPECT_THAT(text(), HasSubstr("ld.global.nc.f64 %x_fd1, [%x_rd0+16]"));

  Target in_order = hopper_ptx();
  in_order.dependent_launch = false;
  EXPECT_EQ(occurrences(text(in_order), "ld.global.nc"), 2);
}

TEST(PanelKernel, FewOfItsLinesAreMoves) {
  const Problem problem = matmul::to_problem(product_of(random_operator(150, 100, 1)));
  const std::string text = matmul::panel_async()->generate(problem, hopper_ptx(), {}).source;
  EXPECT_THAT(text, HasSubstr("mma.sync.aligned.m16n8k4"));
  EXPECT_LT(occurrences(text, "\tmov."), 0.3 * occurrences(text, "\n"));
}

}  // namespace
}  // namespace kiln::test
