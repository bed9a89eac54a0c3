#include <gmock/gmock.h>

#include "kiln/builder.hpp"
#include "support/environment.hpp"

namespace kiln::test {
namespace {

using namespace builder;

#define EXPECT_REJECTED(statement, part) \
  EXPECT_TRUE(fails(Status::invalid_argument, part, [&] { statement; }))

struct Misuse : testing::Test {
  Builder k{"k", 64};
  Pointer p = k.pointer_parameter("p", Scalar::f32);
  Value n = k.parameter("n", Scalar::u32);
  Value i = k.thread_index();
  Value x = p.load();
};

TEST_F(Misuse, OfTypes) {
  EXPECT_REJECTED(x + i, "differ in type, f32 and u32");
  EXPECT_REJECTED(p.load(2) + p.load(4), "4 x f32 and 2 x f32");
  EXPECT_REJECTED(p.store(x.to(Scalar::f64)), "f32 and f64");
  EXPECT_REJECTED(Variable{x}.set(i), "f32 and u32");
  EXPECT_REJECTED(x % x, "% takes integers, not f32");
  EXPECT_REJECTED(x & 1, "& takes integers or booleans, not f32");
  EXPECT_REJECTED(x << 1, "a shift takes integers, not f32");
  EXPECT_REJECTED(sqrt(i), "sqrt takes f32 or f64, not u32");
  EXPECT_REJECTED(exp(i), "exp takes f32 or f64, not u32");
  EXPECT_REJECTED(pow(2, i), "pow takes f32 or f64, not u32");
  EXPECT_REJECTED(atan2(i.to(Scalar::f32), i.to(Scalar::f64)), "differ in type, f32 and f64");
  EXPECT_REJECTED((i < 1) + 1, "+ takes numbers, not boolean");
  EXPECT_REJECTED(!i, "! takes a boolean, not u32");
  EXPECT_REJECTED(k.when(i, [] {}), "a condition must be a boolean, not u32");
  EXPECT_REJECTED(p.address() + 1, "not an address of global f32");
  EXPECT_REJECTED(Pointer{i}, "from an address(), not from u32");
  EXPECT_REJECTED(p + x, "an index must be an integer, not f32");
  EXPECT_REJECTED(x.bits_as(Scalar::u64), "sizes differ");
  EXPECT_REJECTED(x.to(Scalar::f16), "f16 is only loaded");
  EXPECT_REJECTED(p.as(Scalar::u8).store(0), "u8 is only loaded");
  EXPECT_REJECTED(p.store(x, Cache::read_only), "cannot be read-only");
  EXPECT_REJECTED(p.as(Scalar::i64).atomic_add(1), "takes an address of global u32, f32 or f64");
  EXPECT_REJECTED(k.parameter("b", Scalar::boolean), "a number of 32 or 64 bits");
  EXPECT_REJECTED(k.shared(Scalar::boolean, 1), "cannot hold booleans");
}

TEST_F(Misuse, OfHostNumbers) {
  EXPECT_REJECTED((void)(i < -1), "-1 is out of range for u32");
  EXPECT_REJECTED(i + (1LL << 32), "4294967296 is out of range for u32");
  EXPECT_REJECTED(k.constant(Scalar::i32, 1U << 31), "2147483648 is out of range for i32");
  EXPECT_REJECTED(k.constant(Scalar::i64, ~0ULL), "18446744073709551615 is out of range for i64");
  EXPECT_REJECTED(x * 1e39, "1e+39 is out of range for f32");
  EXPECT_REJECTED(i << 32, "by 0 to 31 bits, not 32");
  EXPECT_REJECTED(i % 0, "divided by 0");
  EXPECT_REJECTED(p + 0.5, "an index must be an integer, not 0.5");
  EXPECT_REJECTED(p.advanced(1LL << 40, 1LL << 40), "beyond any memory");
  EXPECT_REJECTED(Variable{0.0}, "give one a type with constant()");
  EXPECT_REJECTED(Value(1).to(Scalar::f32), "give one a type with constant()");
  EXPECT_REJECTED(select(i < 1, 1, 0), "select without a type");
  EXPECT_REJECTED(k.repeat(0, n, 0, [](const Value&) {}), "step must be at least 1, not 0");
}

TEST_F(Misuse, OfLanesAndSizes) {
  for (const int lanes : {0, 3, -4, 256})
    EXPECT_REJECTED(p.load(lanes), "lanes, not " + std::to_string(lanes));
  EXPECT_REJECTED(p.load(8), "at most 4 lanes, not 8");
  EXPECT_REJECTED(p.as(Scalar::f64).store(k.constant(Scalar::f64, 0, 4)), "at most 2 lanes, not 4");
  EXPECT_REJECTED(p.load(2, Cache::coherent), "has 1 lane");
  EXPECT_REJECTED(p.load(2).lane(2), "lane 2 of a vector of 2");
  EXPECT_REJECTED(select(p.load(2) < 1, p.load(4), 0), "4 x boolean and 2 x boolean");
  EXPECT_REJECTED(pack({}), "pack needs a value");
  EXPECT_REJECTED(k.shared(Scalar::f32, 0), "at least 1 element, not 0");
  EXPECT_REJECTED(Builder("k", 0), "at least 1 thread, not 0");
  EXPECT_REJECTED(Team(k, 128), "divides the block's 64 threads, not 128");
  EXPECT_REJECTED(Team(k, 4).exchange_xor(x, 4), "out of a team of 4");
  EXPECT_REJECTED(k.grid_for(-1), "cannot cover -1");
  EXPECT_TRUE(
      fails(Status::unsupported, "17179869176 bytes", [&] { k.shared(Scalar::f64, 0x7fffffff); }));
}

TEST_F(Misuse, OfNames) {
  EXPECT_REJECTED(k.parameter("n", Scalar::f32), "two parameters named 'n'");
  EXPECT_REJECTED(k.parameter("a) {", Scalar::f32), "not an identifier");
  EXPECT_REJECTED(Builder(std::string(101, 'a'), 1), "101 characters, but the limit is 100");
  for (int j = 2; j < 64; ++j) k.parameter("a" + std::to_string(j), Scalar::f32);
  EXPECT_REJECTED(k.parameter("last", Scalar::f32), "parameter 65, but the limit is 64");
}

TEST_F(Misuse, OfAnotherBuildersValues) {
  const Value orphan = Builder("other", 1).thread_index();
  EXPECT_REJECTED(i + orphan, "a value of 'other' is used in 'k'");
  EXPECT_REJECTED(p + orphan, "another builder");
  EXPECT_REJECTED(k.return_if(orphan < 1), "another builder");
  EXPECT_REJECTED(Team(k, 4).broadcast(orphan, 0), "another builder");
  EXPECT_REJECTED(make_term(DType::f32, 1, 0, [&](const auto& e, const auto&) { return e[0] * x; }),
                  "another builder");
}

TEST_F(Misuse, OfControlFlow) {
  Value inner = 0;
  k.when(i < 1, [&] { inner = x + 1; });
  EXPECT_REJECTED(p.store(inner), "outside the branch or loop that made it");
  EXPECT_REJECTED(k.when(i < 2, [&] { inner + 1; }), "outside the branch or loop that made it");
  EXPECT_REJECTED(k.when(i < 1, [&] { k.break_if(true); }), "outside any loop");
  EXPECT_REJECTED(k.loop([&] { k.loop([&] { k.break_if(true); }); }), "would never end");
}

TEST_F(Misuse, OfTerms) {
  const auto first = [](const FieldArray& elements, const FieldArray&) {
    return elements[0].get();
  };
  EXPECT_REJECTED(make_term(DType::f32, 9, 0, first), "1 to 8 inputs, not 9");
  EXPECT_REJECTED(make_term(DType::f32, 1, -1, first), "0 to 16 scalars, not -1");
  EXPECT_REJECTED(make_term(DType::f32, 1, 0, [](const auto&, const auto& s) { return s[0] + 1; }),
                  "index 0 is out of range");
  EXPECT_REJECTED(make_term(DType::f32, 1, 0, [](const auto& e, const auto&) { return e[0] < 1; }),
                  "must give f32, not boolean");
  const Term term = make_term(DType::f32, 1, 0, first);
  EXPECT_REJECTED(generate(Reduce{.term = term}, {"opencl"}),
                  "computes in f32, but a reduction of f64");
  EXPECT_REJECTED(generate(Reduce{.op = Reduction::dot, .term = term}, {"opencl"}), "not by dot");
}

/// These show only once the kernel is printed.
struct Printing : Misuse {
  void SetUp() override {
    try {
      print();
    } catch (const Error& error) {
      if (error.status() != Status::unavailable) throw;
      GTEST_SKIP() << error.what();
    }
  }
  std::string print() const { return generate(k, {"opencl", "gpu"}).source; }
};

TEST_F(Printing, RejectsABarrierAfterSomeThreadsReturn) {
  k.return_if(x < 0);
  k.barrier();
  EXPECT_NO_THROW(print());  // Every thread loaded the same.
  k.return_if((p + i).load() < 0);
  k.barrier();
  EXPECT_REJECTED(print(), "a barrier follows a return_if");
}

TEST_F(Printing, RejectsATeamInABranchOfSomeThreads) {
  const Team team(k, 4);
  k.when(k.block_index() < n, [&] { team.sync(); });
  EXPECT_NO_THROW(print());
  k.when(i < n, [&] { team.broadcast(x, 0); });
  EXPECT_REJECTED(print(), "a team's operation is in a branch or a loop");
}

TEST_F(Printing, RejectsABarrierInALoopThatSomeThreadsLeaveLater) {
  k.repeat(0, n, 1, [&](const Value&) { k.barrier(); });
  EXPECT_NO_THROW(print());
  Variable done(k.constant(Scalar::boolean, false));
  k.loop([&] {
    k.break_if(done);
    k.barrier();
    k.when(i < n, [&] { done = true; });
  });
  EXPECT_REJECTED(print(), "a barrier is in a branch or a loop");
}

TEST_F(Printing, KeepsNothingOfABodyThatFailed) {
  const Value condition = i < 1;
  const std::string before = print();
  EXPECT_REJECTED(k.when(condition, [&] { print(); }), "not complete");
  EXPECT_EQ(print(), before);
}

TEST_F(Printing, NamesTheKernelThatIsTooLarge) {
  k.shared(Scalar::f32, 10'000);
  EXPECT_TRUE(
      fails(Status::unsupported, "'k' does not suit gpu: it needs 40000 bytes", [&] { print(); }));
}

}  // namespace
}  // namespace kiln::test
