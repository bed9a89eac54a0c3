// Element kernels as GPUs get them. The emulator fails a kernel that races in shared memory.
#include <gmock/gmock.h>

#include <cstdlib>

#include "elements/functions.hpp"
#include "elements/guarded_elements.hpp"
#include "emulated.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

using enum Layout::Kind;
using element::Field;
using element::Tracer;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

Field jumps_of(const Field& u) { return slice(u, 1, u.points()) - slice(u, 0, u.points() - 1); }

class Elements : public Emulated {
 protected:
  /// Returns the plan's notes.
  std::string expect_right(const PerElement& work, const std::string& parameters,
                           std::int64_t elements) const {
    const PerElementPlan plan = device().plan(work, {.variant = "element:" + parameters});
    EXPECT_TRUE(GuardedElements(device(), work, elements).check(plan)) << work.function.name();
    return plan.explain().notes;
  }
};

TEST_P(Elements, ChainDenseProductsInRegisters) {
  const element::Function poisson = tetrahedral_poisson(13, 22);
  const std::string notes = expect_right({poisson}, "coalescing=0,core=1,threads=64", 37);
  EXPECT_THAT(notes, HasSubstr("on matrix cores: "));
  EXPECT_THAT(notes, HasSubstr(" 0 bytes of fields"));
  expect_right(in_layouts(poisson, {atomic}, {}, DType::f32), "threads=64,weights_on_chip=0", 19);
}

TEST_P(Elements, ShareLinesOutInTiles) {
  const element::Function volume = volume_term(19, 4);
  EXPECT_THAT(expect_right({volume}, "tiles=1", 17), HasSubstr(" tiles: "));
  expect_right(in_layouts(volume, {blocked, 8}, {interleaved}), "staged=1,threads=64,tiles=1", 21);
}

TEST_P(Elements, GiveLikeComponentsBlocksOfTheirOwn) {
  const element::Function lift = lifted_components(18, 3);
  for (const Layout layout : {Layout{packed}, {strided}, {blocked, 8}, {restricted}, {atomic}}) {
    EXPECT_THAT(
        expect_right(in_layouts(lift, layout, layout.is_indexed() ? Layout{shared} : layout),
                     "prefetch=64,sliced=1,threads=64", 35),
        HasSubstr("3 like components"));
  }
  expect_right({.function = lift, .in_place = {{0, 3}}}, "on_chip=0,sliced=1,tiles=1", 19);
}

TEST_P(Elements, KeepComponentsTogetherUnlessTheyAreAlikeAndApart) {
  for (const PerElement& work : {PerElement{lifted_components(7, 3, 2)},
                                 {viscous_term(7, 3)},
                                 {.function = lifted_components(7, 3), .in_place = {{2, 3}}}})
    EXPECT_THAT(expect_right(work, "sliced=1,threads=32", 9), Not(HasSubstr("like components")));
}

TEST_P(Elements, RunAMapInHalvesToSaveSharedMemory) {
  PerElement work = in_layouts(viscous_term(22, 5), {blocked, 32}, {interleaved});
  work.in_place = {{0, 2}};
  const auto bytes_with = [&](const std::string& parameters) {
    const std::string notes =
        expect_right(work, parameters + ",core=2,elements=16,held=8,staged=1,tiles=1", 21);
    const std::string_view before = "Its shared memory has ";
    return std::stoi(notes.substr(notes.find(before) + before.size()));
  };
  EXPECT_LT(bytes_with("halves=1"), bytes_with("halves=0"));
}

TEST_P(Elements, AddTheProductsOfBothHalvesOfAMap) {
  Tracer tracer("both");
  const Field g = sin(Field(tracer.array("u", {4})));
  tracer.result("v", random_operator(4, 4, 1, 1) * g + random_operator(4, 4, 1, 2) * (g * g));
  expect_right({tracer.finish()}, "halves=1,threads=32", 9);
}

TEST_P(Elements, KeepPaddingOutOfProducts) {
  for (const char* parameters : {"threads=64", "threads=64,tiles=1"})
    EXPECT_THAT(expect_right({prism_quotient(15, 3)}, parameters, 7), HasSubstr("matrix cores"));
}

TEST_P(Elements, LoadAheadOfNeed) {
  const PerElement poisson = in_layouts(hexahedral_poisson(3, 4), {restricted});
  for (const char* parameters : {"staged=1,threads=64", "early=2,prefetch=64,threads=64"}) {
    const std::string notes = expect_right(poisson, parameters, 5);
    EXPECT_THAT(notes, HasSubstr("ahead of need"));
    EXPECT_THAT(notes, Not(HasSubstr("matrix cores")));
  }
}

// The emulator has no prefetches, so they become loads, which must stay within the arrays.
TEST_P(Elements, AskForTheirInputsBeforeTheirTurn) {
  const element::Function lift = lifted_components(6, 3);
  for (const Layout layout : {Layout{packed}, {interleaved}, {restricted}, {atomic}}) {
    for (const char* parameters : {"overlap=1,threads=32", "overlap=1,sliced=1,threads=32"})
      expect_right(in_layouts(lift, layout, layout), parameters, 19);
  }
}

TEST_P(Elements, LoadAMatrixForEachElementInOrder) {
  EXPECT_THAT(expect_right({own_matrix(9)}, "threads=64", 15),
              HasSubstr("81 points, ahead of need"));
}

TEST_P(Elements, WorkInPlace) {
  expect_right({.function = exchange(70), .in_place = {{0, 1}}}, "elements=1,threads=32", 3);
  expect_right({.function = hexahedral_poisson(4, 4), .in_place = {{0, 2}}}, "staged=1", 9);
  expect_right({.function = volume_term(19, 3), .in_place = {{0, 2}}}, "tiles=1", 17);

  Tracer swap("swap");
  const element::Array u = swap.array("u", {2, 5});
  swap.result("u", {u[1], u[0]});
  expect_right({.function = swap.finish(), .in_place = {{0, 1}}}, "threads=32", 3);
}

// One array's jumps take the place of another array, which the stage before still reads.
TEST_P(Elements, WaitBeforeTheyReuseSharedMemory) {
  Tracer tracer("apart");
  for (const int points : {40, 50, 60}) {
    const Field u = tracer.array("u" + std::to_string(points), {points});
    tracer.result("v" + std::to_string(points), jumps_of(exp(jumps_of(exp(u)))));
  }
  expect_right({tracer.finish()}, "threads=64", 3);
}

// The emulated GPU has one multiprocessor, which gets at most 256 blocks that keep their weights.
TEST_P(Elements, TakeGroupAfterGroup) {
  Tracer tracer("jumps");
  tracer.result("v", jumps_of(random_operator(20, 20, 1) * tracer.array("u", {20})));
  EXPECT_THAT(expect_right({tracer.finish()}, "elements=1", 258), Not(HasSubstr(" 0 of weights")));
}

TEST_P(Elements, LeaveOneValueFromMatrixCores) {
  Tracer tracer("indicator");
  const Field u = tracer.array("u", {40});
  const Field w = random_operator(40, 40, 1) * u;
  tracer.result("v", u * (random_operator(1, 40, 1) * (w * w)));
  EXPECT_THAT(expect_right({tracer.finish()}, "threads=32", 9),
              ContainsRegex("matrix cores: [^\n]*pass 1 x 40"));
}

TEST_P(Elements, WorkOutARecurrenceOnce) {
  const auto source_size = [&](int length) {
    Tracer tracer("recurrence");
    const Field u = tracer.array("u", {length});
    std::vector<Field> values{u[0]};
    for (int i = 1; i < length; ++i) values.push_back(0.5 * values.back() + u[i]);
    tracer.result("v", element::concatenate(values));
    const PerElement work{tracer.finish()};
    expect_right(work, "threads=32", 2);
    return generate(work, {.backend = "emulator", .variant = "element:threads=32"})
        .at(0)
        .source.size();
  };
  EXPECT_LT(source_size(80), 2.5 * source_size(40));
}

TEST_P(Elements, RandomFunctions) {
  const std::vector<std::string> variants{
      "dense=16,threads=64",
      "dense=24,staged=1,threads=64,tiles=1",
      "early=1,held=8,span=24,threads=32",
      "dense=40,elements=3,on_chip=0,streaming=1,threads=64",
      "lanes=2,threads=1,unrolled=20",
      "cores=0,threads=32,unrolled=0",
      "blocks=8,core=2,dense=16,halves=1,prefetch=32,sliced=1,staged=1,threads=64,tiles=1"};
  const std::vector<std::pair<Layout, Layout>> layouts{{{packed}, {packed}},
                                                       {{interleaved}, {blocked, 4}},
                                                       {{restricted}, {shared}},
                                                       {{strided}, {packed}},
                                                       {{atomic}, {restricted}}};
  const char* draws = std::getenv("KILN_TEST_DRAWS");  // NOLINT(concurrency-mt-unsafe)
  const unsigned first = 1000 * static_cast<unsigned>(GetParam()[3]);
  for (unsigned seed = first; seed < first + (draws != nullptr ? std::stoul(draws) : 8); ++seed) {
    SCOPED_TRACE(testing::Message() << "seed " << seed);
    const auto [ends, rest] = layouts[seed % layouts.size()];
    const DType dtype = seed % 9 < 3 ? DType::f32 : DType::f64;
    expect_right(in_layouts(random_function(seed), ends, rest, dtype),
                 variants[seed % variants.size()], 1 + seed % 19);
  }
}

INSTANTIATE_TEST_SUITE_P(On, Elements, emulated_gpus(),
                         [](const auto& info) { return info.param; });

}  // namespace
}  // namespace kiln::test
