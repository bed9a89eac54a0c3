// Element functions against the host, and the faults that peers have shipped.
#include <gmock/gmock.h>

#include <algorithm>
#include <iterator>
#include <numeric>

#include "conformance/subject.hpp"
#include "elements/functions.hpp"
#include "elements/guarded_elements.hpp"

namespace kiln::test {
namespace {

using Lies = Layout::Kind;

class ElementKernels : public Conformance {
 protected:
  /// A CPU compiles slowly, so it runs only the given variants. A GPU also runs every candidate,
  /// for many elements and for few.
  void expect_right(const PerElement& work, std::set<std::string> variants,
                    const std::vector<std::int64_t>& counts = {1, 37}) const {
    if (!is_cpu()) variants.merge(candidates(work));
    std::vector<PerElementPlan> plans = plans_among(work, variants);
    EXPECT_EQ(plans.size(), variants.size()) << "the family takes any function";
    if (!is_cpu()) {
      PerElement brief = work;
      brief.elements = 1000;
      std::ranges::move(plans_among(brief, candidates(brief)), std::back_inserter(plans));
    }
    for (const std::int64_t count : counts) {
      const GuardedElements operands(device(), work,
                                     is_cpu() || count < 2 ? count : 30 * count + 1);
      for (const PerElementPlan& plan : plans) EXPECT_TRUE(operands.check(plan));
    }
  }
};

TEST_F(ElementKernels, HexahedraThroughARestriction) {
  expect_right(in_layouts(hexahedral_poisson(3, 4), {Lies::restricted}), {"element:threads=64"},
               {0, 1, 37});
  expect_right(in_layouts(hexahedral_mass(2, 3), {Lies::atomic}, {}, DType::f32),
               {"element:span=9,staged=1,threads=32"}, {0, 37});
}

TEST_F(ElementKernels, DenseMatrices) {
  expect_right({tetrahedral_poisson(is_cpu() ? 4 : 35, is_cpu() ? 5 : 46)}, {"element:threads=32"});
  expect_right(
      in_layouts(volume_term(is_cpu() ? 5 : 20, 3), {Lies::blocked, 8}, {Lies::interleaved}),
      {"element:threads=64"});
  if (!is_cpu()) expect_right({prism_quotient(15, 5)}, {"element:tiles=1"});
}

TEST_F(ElementKernels, ManyComponentsSideBySide) {
  const Layout blocked{Lies::blocked, 32};
  expect_right(in_layouts(lifted_components(is_cpu() ? 4 : 35, 3), blocked, blocked),
               {"element:prefetch=64,sliced=1,threads=32"}, {37});
  PerElement viscous =
      in_layouts(viscous_term(is_cpu() ? 4 : 35, is_cpu() ? 2 : 5), blocked, blocked);
  viscous.in_place = {{0, 2}};
  expect_right(viscous, {"element:blocks=2,halves=1,staged=1,threads=32"}, {37});
}

TEST_F(ElementKernels, ReductionsAndSeveralResults) {
  expect_right(in_layouts(sensor(11), {Lies::strided}, {Lies::shared}), {"element:threads=32"});
}

TEST_F(ElementKernels, SparseMatrixWithFieldsInAWorkspace) {
  expect_right({sparse_product(90, 70)}, {"element:elements=2,on_chip=0,threads=32"});
}

TEST_F(ElementKernels, VectorsAcrossElements) {
  expect_right(in_layouts(tetrahedral_poisson(4, 5), {Lies::restricted}),
               {"element:lanes=2,threads=1,unrolled=0"});
  expect_right({sensor(5)}, {"element:lanes=2,staged=1,threads=1"});
}

TEST_F(ElementKernels, InPlace) {
  expect_right({.function = exchange(70), .in_place = {{0, 1}}}, {"element:threads=32"});
}

TEST_F(ElementKernels, RandomFunctions) {
  const std::vector<Layout> layouts{{Lies::packed}, {Lies::interleaved}, {Lies::restricted}};
  in_parallel(subject().draws.value_or(is_cpu() ? 3 : 48), [&](std::size_t draw) {
    const auto seed = static_cast<unsigned>(1000 * subject().seed + draw);
    SCOPED_TRACE(testing::Message() << "--seed=" << subject().seed << ", draw " << draw + 1);
    PerElement work = in_layouts(random_function(seed), layouts[seed % layouts.size()], {},
                                 seed % 4 == 0 ? DType::f32 : DType::f64);
    if (seed % 5 < 2) work.elements = 301;
    const PerElementPlan plan = device().plan(work, {.tune = Tune::model});
    EXPECT_TRUE(GuardedElements(device(), work, is_cpu() ? 9 : 301).check(plan));
  });
}

class ElementsAtScale : public Conformance {};

TEST_F(ElementsAtScale, FieldsTooLargeForSharedMemoryStillGetAnAnswer) {
  if (is_cpu()) GTEST_SKIP() << "a CPU has room for them";
  const PerElement work{hexahedral_poisson(20, 22)};
  const PerElementPlan plan = device().plan(work, {.tune = Tune::model});
  EXPECT_THAT(plan.explain().notes, testing::HasSubstr("The work is split"));
  EXPECT_TRUE(GuardedElements(device(), work, 3).check(plan));
}

TEST_F(ElementsAtScale, OffsetsBeyondThirtyTwoBits) {
  if (is_cpu()) GTEST_SKIP() << "it takes 18 GB of device memory";
  constexpr std::int64_t far = (std::int64_t{1} << 32) + 64;
  if (device().info().memory_bytes < 5 * far) GTEST_SKIP() << "the device is too small";
  element::Tracer tracer("twice");
  tracer.result("v", 2 * element::Field(tracer.array("u", {2})));
  const element::Function twice = tracer.finish();
  const Matrix memory = device().allocate(DType::f32, 1, far + 4);
  const Stream stream = device().create_stream();
  for (const Layout::Kind kind : {Lies::packed, Lies::interleaved}) {
    for (const std::int64_t start : {std::int64_t{0}, far})
      stream.upload<float>(memory.slice_columns(start, 4),
                           std::vector<float>{1, start ? 3.F : 2, 0, 0});
    const Axes strides = kind == Lies::packed ? Axes{far, 1} : Axes{1, far};
    const std::vector<View> views{{memory.buffer(), DType::f32, {2, 2}, strides},
                                  {memory.buffer(), DType::f32, {2, 2}, strides, 2}};
    stream.launch(device().plan(PerElement{twice, DType::f32, {{kind}, {kind}}}).bind(views));
    EXPECT_THAT(stream.download<float>(memory.slice_columns(far, 4)),
                testing::ElementsAre(1, 3, 2, 6));
  }
}

}  // namespace
}  // namespace kiln::test
