#include <gmock/gmock.h>

#include "codegen/builder.hpp"
#include "codegen/print.hpp"
#include "support/environment.hpp"

namespace kiln::test {
namespace {

using codegen::Builder;
using codegen::Pointer;
using codegen::print;
using codegen::Scalar;
using testing::HasSubstr;
using testing::Not;

const Target ptx{.language = Language::ptx,
                 .ptx_version = "8.0",
                 .architecture = "sm_80",
                 .max_threads = 128,
                 .max_shared_bytes = 1024,
                 .has_f64 = true};

Target c_family() {
  Target target{.max_threads = 128, .has_f64 = true};
  target.dialect.entry = "void {name}";
  target.dialect.int64 = "long";
  return target;
}

std::string scale(const Target& target, Scalar type, double factor) {
  Builder k("k_3ele", 32);
  const Pointer x = k.pointer_parameter("x", type);
  x.store(x.load() * factor);
  return print(k.kernel(), target).text;
}

TEST(Codegen, LeavesANameThatLooksLikeANumberIntact) {
  for (const Target& target : {ptx, c_family()})
    EXPECT_THAT(scale(target, Scalar::f32, 1e-5), HasSubstr(" k_3ele("));
}

TEST(Codegen, PrintsConstantsExactlyAndInTheirOwnType) {
  EXPECT_THAT(scale(ptx, Scalar::f32, 1e-5),
              HasSubstr("mul.rn.f32 %product_f0, %x_f0, 0f3727C5AC;"));
  EXPECT_THAT(scale(ptx, Scalar::f64, 0.1), HasSubstr("0d3FB999999999999A;"));
  EXPECT_THAT(scale(c_family(), Scalar::f32, 1e-5), HasSubstr("* 0x1.4f8b58p-17f;"));
  EXPECT_THAT(scale(c_family(), Scalar::f32, 1e-5), Not(HasSubstr("double")));
  EXPECT_THAT(scale(c_family(), Scalar::f64, -0.1), HasSubstr("* -0x1.999999999999ap-4;"));
}

TEST(Codegen, WidensAnIndexBeforeItScalesIt) {
  Builder k("k", 32);
  const Pointer x = k.pointer_parameter("x", Scalar::f32);
  x.store(x.advanced(k.parameter("i", Scalar::u32), 1000).load());
  EXPECT_THAT(print(k.kernel(), ptx).text, HasSubstr("mad.wide.u32 %x_rd1, %i_r0, 4000, %x_rd0;"));
  EXPECT_THAT(print(k.kernel(), c_family()).text, HasSubstr("x_0p + (long)i_1 * 1000;"));
}

TEST(Codegen, RejectsTextThatIsNoIdentifier) {
  for (const char* name : {"", "3d", "a b", "x(){}", "caf\xc3\xa9"}) {
    EXPECT_TRUE(fails(Status::invalid_argument, "not an identifier", [&] { Builder(name, 32); }));
  }
}

TEST(Codegen, RejectsMixedTypes) {
  Builder k("k", 32);
  EXPECT_TRUE(fails(Status::invalid_argument, "differ in type",
                    [&] { k.thread_index() + k.parameter("x", Scalar::f32); }));
  EXPECT_TRUE(fails(Status::invalid_argument, "real number 0.5", [&] { k.thread_index() * 0.5; }));
}

TEST(Codegen, AwaitsAPredecessorOnlyWhereLaunchesOverlap) {
  Builder k("k", 32);
  k.await_predecessor();
  Target hopper = ptx;
  hopper.dependent_launch = true;
  EXPECT_THAT(print(k.kernel(), hopper).text, HasSubstr("griddepcontrol.wait"));
  EXPECT_THAT(print(k.kernel(), ptx).text, Not(HasSubstr("griddepcontrol")));
}

TEST(Codegen, ShufflesOnlyWithinASubgroup) {
  Target warps = ptx;
  warps.has_shuffles = true;
  warps.subgroup_width = 32;
  Builder narrow("narrow", 64);
  narrow.pointer_parameter("x", Scalar::u32)
      .store(codegen::Team(narrow, 32).broadcast(narrow.thread_index(), 0));
  Builder wide("wide", 64);
  codegen::Team(wide, 64).broadcast(wide.thread_index(), 0);
  EXPECT_THAT(print(narrow.kernel(), warps).text, HasSubstr("shfl.sync.idx"));
  EXPECT_THAT(print({&narrow.kernel(), &wide.kernel()}, warps).dynamic_shared_bytes,
              testing::ElementsAre(0, 256));
}

TEST(Codegen, RefusesAKernelBeyondTheTarget) {
  const Builder wide("k", 129);
  EXPECT_TRUE(fails(Status::unsupported, "129 threads in a block, and the limit is 128",
                    [&] { print(wide.kernel(), ptx); }));
  Builder deep("k", 32);
  deep.shared(Scalar::f64, 129);
  EXPECT_TRUE(fails(Status::unsupported, "1032 bytes of shared memory",
                    [&] { print(deep.kernel(), ptx); }));
  Target single = c_family();
  single.has_f64 = false;
  EXPECT_TRUE(fails(Status::unsupported, "no f64", [&] { scale(single, Scalar::f64, 2); }));
}

}  // namespace
}  // namespace kiln::test
