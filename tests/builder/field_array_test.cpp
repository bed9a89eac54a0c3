#include "builder/toolchain.hpp"

namespace kiln::test {
namespace {

using namespace builder;

/// The same kernel is written with and without arrays.
struct Sketch {
  Builder k{"tile", 32};
  Pointer x = k.pointer_parameter("x", Scalar::f64);
  Value n = k.parameter("n", Scalar::u32);
  Value zero = k.constant(Scalar::f64, 0);
};

class FieldArrays : public ToolchainTest {
 protected:
  static std::string source(const Sketch& sketch) { return generate(sketch.k, GetParam()).source; }
};

TEST_P(FieldArrays, SwapTheirValuesAndNotTheirNames) {
  Sketch a;
  FieldArray r(2, a.zero);
  std::ranges::swap(r[0], r[1]);

  Sketch b;
  FieldArray s(2, b.zero);
  const Value first = s[0];
  s[0] = s[1];
  s[1] = first;
  EXPECT_EQ(source(a), source(b));
}

TEST_P(FieldArrays, PrintAsNamedVariablesDo) {
  Sketch a;
  FieldArray r(3, [&](int i) { return (a.x + i).load(); });
  a.k.repeat(0, a.n, 1, [&](const Value&) {
    for (int i = 1; i < r.size(); ++i) r[i] = fma(r[i - 1], 0.5, r[i]);
    r[0] = r[2];
  });
  for (int i = 0; i < r.size(); ++i) (a.x + i).store(r[i]);

  Sketch b;
  Variable r0(b.x.load());
  Variable r1((b.x + 1).load());
  Variable r2((b.x + 2).load());
  b.k.repeat(0, b.n, 1, [&](const Value&) {
    r1 = fma(r0, 0.5, r1);
    r2 = fma(r1, 0.5, r2);
    r0 = r2;
  });
  b.x.store(r0);
  (b.x + 1).store(r1);
  (b.x + 2).store(r2);

  EXPECT_THAT(source(a), testing::HasSubstr("fma"));
  EXPECT_EQ(source(a), source(b));
}

TEST_P(FieldArrays, PrintAsNamedMembersDoInAStruct) {
  Sketch a;
  struct {
    Variable mass;
    FieldArray momentum;
    Variable count;
    FieldArray stress;
  } cell{Variable(a.x.load()), {2, a.zero}, Variable(a.n), {1, a.zero}};
  for (int i = 0; i < 2; ++i) cell.momentum[i] += cell.mass * (i + 2);
  cell.stress[0] -= cell.momentum[1];
  (a.x + cell.count).store(cell.stress[0]);

  Sketch b;
  struct {
    Variable mass, momentum0, momentum1, count, stress0;
  } named{Variable(b.x.load()), Variable(b.zero), Variable(b.zero), Variable(b.n),
          Variable(b.zero)};
  named.momentum0 += named.mass * 2;
  named.momentum1 += named.mass * 3;
  named.stress0 -= named.momentum1;
  (b.x + named.count).store(named.stress0);

  EXPECT_EQ(source(a), source(b));
}

TEST_P(FieldArrays, SelectAndAssignPrintTheCascade) {
  Sketch a;
  FieldArray r(2, a.zero);
  r.assign(a.n, a.x.load());
  a.x.store(r.select(a.n));

  Sketch b;
  Variable r0(b.zero);
  Variable r1(b.zero);
  const Value loaded = b.x.load();
  const Value assigns_r0 = equal(b.n, 0);
  r0 = select(assigns_r0, loaded, r0);
  const Value assigns_r1 = equal(b.n, 1);
  r1 = select(assigns_r1, loaded, r1);
  const Value otherwise = r0;
  const Value selects_r1 = equal(b.n, 1);
  b.x.store(select(selects_r1, r1, otherwise));

  EXPECT_EQ(source(a), source(b));
}

INSTANTIATE_TEST_SUITE_P(, FieldArrays,
                         testing::Values(GenerateOptions{"ptx", "sm_90"},
                                         GenerateOptions{"cuda", "sm_90"},
                                         GenerateOptions{"hip", "gfx90a"},
                                         GenerateOptions{"opencl", "gpu"}));

TEST(FieldArray, RefusesAnIndexThatItCannotResolve) {
  Sketch s;
  FieldArray r(4, s.zero);
  for (const char* advice :
       {"only at run time", "unroll the loop", "select(index)", "assign(index"}) {
    EXPECT_TRUE(fails(Status::invalid_argument, advice, [&] { r[s.n]; }));
  }
  EXPECT_TRUE(fails(Status::invalid_argument, "index 4 is out of range for a field array of size 4",
                    [&] { r[4]; }));
  EXPECT_TRUE(fails(Status::invalid_argument, "index -1 is out of range", [&] { r.select(-1); }));
  EXPECT_TRUE(fails(Status::invalid_argument, "an integer, not 1.5", [&] { r[1.5]; }));
  EXPECT_TRUE(fails(Status::invalid_argument, "an integer, not f64", [&] { r.assign(s.zero, 1); }));
  EXPECT_TRUE(fails(Status::invalid_argument, "size 4 is assigned one of size 2",
                    [&] { r = FieldArray(2, s.zero); }));
}

}  // namespace
}  // namespace kiln::test
