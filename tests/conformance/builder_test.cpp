// The builder's memory, teams, control flow and launches.
#include <gmock/gmock.h>

#include <bit>
#include <cmath>
#include <numeric>

#include "conformance/built.hpp"

namespace kiln::test {
namespace {

using builder::Builder;
using builder::Cache;
using builder::FieldArray;
using builder::Pointer;
using builder::Scalar;
using builder::Space;
using builder::Team;
using builder::Value;
using builder::Variable;
using testing::Each;
using testing::ElementsAre;

template <class T>
std::vector<T> counting(std::size_t count) {
  std::vector<T> values(count);
  std::iota(values.begin(), values.end(), T{0});
  return values;
}

float stored_number(Scalar scalar, std::uint32_t bits) {
  if (scalar == Scalar::u16) return static_cast<float>(bits);
  if (scalar == Scalar::bf16) return std::bit_cast<float>(bits << 16);
  // The same fields in an f32 give a number that is smaller by the difference of the biases.
  const std::uint32_t beyond_range = (bits & 0x7c00) == 0x7c00 ? 0x70000000 : 0;
  return std::bit_cast<float>((bits & 0x8000) << 16 | beyond_range | (bits & 0x7fff) << 13) *
         0x1p112f;
}

TEST_F(Built, WidensEverySixteenBitNumber) {
  constexpr int n = 1 << 16;
  std::vector<std::pair<Scalar, int>> loads;
  Builder k("widen", threads(64));
  const Value first = global_index(k) * 8;
  const Pointer in = k.pointer_parameter("in", Scalar::u16) + first;
  const Pointer out = k.pointer_parameter("out", Scalar::f32) + first;
  for (const Scalar scalar : {Scalar::f16, Scalar::bf16, Scalar::u16}) {
    for (const int lanes : {1, 2, 4, 8}) {
      for (int i = 0; i < 8; ++i) {
        const Value loaded = (in.as(scalar) + (i - i % lanes)).load(lanes, Cache::read_only);
        (out + n * loads.size() + i).store(loaded.lane(i % lanes).to(Scalar::f32));
      }
      loads.emplace_back(scalar, lanes);
    }
  }
  const auto results = run<float>(k, n / 8, n * loads.size(), upload(counting<std::uint16_t>(n)));
  for (std::size_t i = 0; i < results.size(); ++i) {
    const float expected = stored_number(loads[i / n].first, i % n);
    if (std::isnan(expected) && std::isnan(results[i])) continue;
    ASSERT_EQ(std::bit_cast<std::uint32_t>(results[i]), std::bit_cast<std::uint32_t>(expected))
        << "bits " << i % n << " in load " << i / n;
  }
}

TEST_F(Built, TeamsExchangeValuesAndShareMemory) {
  if (threads(128) < 128) GTEST_SKIP() << "a block is too small for teams";
  if (!device().info().has_f64) GTEST_SKIP() << "the device has no f64";
  constexpr std::uint64_t n = 256;
  constexpr std::uint64_t high = 0x100000001;
  Builder k("teams", 128);
  const Value i = global_index(k);
  Pointer out = k.pointer_parameter("out", Scalar::u64) + i;
  std::vector<std::uint64_t> expected;
  const auto expect = [&](const Value& value,
                          const std::function<std::uint64_t(std::uint64_t)>& host) {
    out.store(value.to(Scalar::u64));
    out = out + n;
    for (std::uint64_t t = 0; t < n; ++t) expected.push_back(host(t));
  };
  for (const int w : {4, 32, 128}) {
    const Team team(k, w);
    expect(team.index() * 1000 + team.lane(), [&](auto t) { return t % 128 / w * 1000 + t % w; });
    expect(team.broadcast(i.to(Scalar::f32), w - 1), [&](auto t) { return t | (w - 1); });
    expect(team.broadcast(i.to(Scalar::u64) * high, team.lane() + 1),
           [&](auto t) { return (t - t % w + (t + 1) % w) * high; });
    expect(team.exchange_xor(i.to(Scalar::f64) * high, w / 2 + 1),
           [&](auto t) { return (t ^ (w / 2 + 1)) * high; });
    const Pointer slots = k.shared(Scalar::u32, 128).advanced(team.index(), w);
    (slots + team.lane()).store(i);
    team.sync();
    expect((slots + (team.lane() ^ (w - 1))).load(), [&](auto t) { return t ^ (w - 1); });
  }
  EXPECT_EQ(run<std::uint64_t>(k, n, expected.size()), expected);
}

TEST_F(Built, TeamsWorkInABlockThatEndsWithinAWarp) {
  if (threads(48) < 48) GTEST_SKIP() << "a block is too small for teams";
  Builder k("ragged", 48);
  const Team team(k, 16);
  const Value i = global_index(k);
  team.sync();
  (k.pointer_parameter("out", Scalar::u32) + i).store(team.exchange_xor(i ^ 9, 9));
  EXPECT_EQ(run<std::uint32_t>(k, 96, 96), counting<std::uint32_t>(96));
}

TEST_F(Built, ABarrierOrdersGlobalMemoryIfAsked) {
  Builder k("reverse", threads(64));
  const Pointer out = k.pointer_parameter("out", Scalar::u32);
  const int n = k.threads();
  (out + n + k.thread_index()).store(n - 1 - k.thread_index());
  k.barrier(Space::global);
  (out + k.thread_index()).store((out + (2 * n - 1)).advanced(k.thread_index(), -1).load());
  auto results = run<std::uint32_t>(k, n, 2 * n);
  results.resize(n);
  EXPECT_EQ(results, counting<std::uint32_t>(n));
}

TEST_F(Built, FieldArraysFollowBranchesLoopsAndRunTimeIndices) {
  Builder k("fields", threads(4));
  k.fit_blocks_on_processor(2);
  const Value i = global_index(k);
  const Pointer out = k.pointer_parameter("out", Scalar::i32) + i * 4;
  FieldArray r(3, [&](int j) { return k.constant(Scalar::i32, 10 * j); });
  k.repeat(0, i, 1, [&](const Value&) { r[0] += 1; });
  k.when(equal(i, 1), [&] { r[2] = r[1]; });
  r.assign(i, -r.select(i));
  for (int j = 0; j < 3; ++j) (out + j).store(r[j]);
  k.return_if(equal(i, 2));
  (out + 3).store(r.select(i));
  EXPECT_THAT(run<std::int32_t>(k, 4, 16), ElementsAre(0, 10, 20, 0,     //
                                                       1, -10, 10, -10,  //
                                                       2, 10, -20, 77,   //
                                                       3, 10, 20, 3));
}

TEST_F(Built, AtomicAdditionGivesEachThreadItsOwnTicket) {
  Builder k("tickets", threads(64));
  const Value ticket = k.pointer_parameter("counter", Scalar::u32).atomic_add(1);
  (k.pointer_parameter("out", Scalar::u32) + ticket).store(ticket);
  const Buffer counter = upload<std::uint32_t>({0});
  EXPECT_EQ(run<std::uint32_t>(k, 512, 512, counter), counting<std::uint32_t>(512));
  EXPECT_THAT(download<std::uint32_t>(counter), ElementsAre(512));
}

TEST_F(Built, AtomicAdditionOfRealsLosesNothing) {
  const auto expect_right = [&]<class T>(T step) {
    const Scalar scalar = builder::scalar_of(dtype_of<T>);
    Builder k("total", threads(64));
    const Value before = k.pointer_parameter("total", scalar).atomic_add(step);
    (k.pointer_parameter("out", scalar) + (before / step).to(Scalar::u32)).store(before / step);
    const Buffer total = upload<T>({0});
    EXPECT_EQ(run<T>(k, 512, 512, total), counting<T>(512));
    EXPECT_THAT(download<T>(total), ElementsAre(512 * step));
  };
  expect_right(0.25F);
  if (device().info().has_f64) expect_right(0.25);
}

TEST_F(Built, TheLastBlockSeesWhatTheOthersFencedOrIsRefused) {
  constexpr std::uint32_t blocks = 1000;
  Builder k("last_block", 1);
  const Pointer counter = k.pointer_parameter("counter", Scalar::u32);
  const Pointer parts = k.pointer_parameter("parts", Scalar::u32);
  const Pointer out = k.pointer_parameter("out", Scalar::u32);
  (parts + k.block_index()).store(k.block_index(), Cache::coherent);
  k.device_fence();
  k.return_if(counter.atomic_add(1) < k.block_count() - 1);
  k.device_fence();
  Variable sum(k.constant(Scalar::u32, 0));
  k.repeat(0, k.block_count(), 1,
           [&](const Value& i) { sum += (parts + i).load(1, Cache::coherent); });
  out.store(sum);
  if (!detail::target_of(device()).has_device_fence) {
    EXPECT_TRUE(fails(Status::unsupported, "visible to another", [&] { compile(k, device()); }));
    return;
  }
  EXPECT_THAT(run<std::uint32_t>(k, blocks, 1, upload<std::uint32_t>({0}),
                                 upload(std::vector<std::uint32_t>(blocks))),
              ElementsAre(blocks * (blocks - 1) / 2));
}

TEST_F(Built, GetsAllTheSharedMemoryThatItDeclares) {
  const int count = std::min(detail::target_of(device()).max_shared_bytes, 100'000) / 4;
  Builder k("deep", 1);
  const Pointer last = k.shared(Scalar::u32, count) + k.parameter("last", Scalar::u32);
  last.store(5);
  k.barrier();
  k.pointer_parameter("out", Scalar::u32).store(last.load());
  EXPECT_THAT(run<std::uint32_t>(k, 1, 1, count - 1), ElementsAre(5));
  EXPECT_EQ(compile(k, device()).resources().shared_bytes, 4 * count);
}

/// Its names are reserved in one language or another.
Builder shift_and_scale(int threads) {
  Builder k("kernel", threads);
  const Value i = global_index(k);
  const Value factor = k.parameter("float", Scalar::f32);
  const Pointer from = k.pointer_parameter("global", Scalar::f32) + i;
  const Pointer to = k.pointer_parameter("v0", Scalar::f32) + i;
  to.store(from.load() + 1);
  to.store(from.load() * factor);
  return k;
}

TEST_F(Built, TakesSlicesAndOverlappingBuffersInEveryKindOfLaunch) {
  const Builder k = shift_and_scale(threads(2));
  const Kernel kernel = compile(k, device());
  const Stream stream = device().create_stream();
  const Buffer all = upload(counting<float>(7));
  const auto pair_at = [&](int first) { return all.slice(4 * first, 8); };

  const Launch bound = kernel.bind(k.grid_for(2), 10.0f, pair_at(1), pair_at(3));
  stream.launch(bound);
  stream.launch(device().create_graph(std::vector{bound.rebind(pair_at(3), pair_at(5))}));
  stream.launch(kernel, k.grid_for(2).with_dependent_launch(), -1.0f, pair_at(1), pair_at(1));
  stream.synchronize();
  EXPECT_THAT(download<float>(all), ElementsAre(0, -2, -3, 10, 20, 100, 200));
}

TEST_F(Built, ChecksArgumentsAndConfigs) {
  const Builder k = shift_and_scale(threads(2));
  const Kernel kernel = compile(k, device());
  const Buffer x = upload(std::vector<float>(4, 1));
  const auto rejects = [&](const std::string& part, const LaunchConfig& config,
                           const auto&... arguments) {
    EXPECT_TRUE(fails(Status::invalid_argument, part, [&] { kernel.bind(config, arguments...); }));
    EXPECT_TRUE(fails(Status::invalid_argument, part,
                      [&] { device().create_stream().launch(kernel, config, arguments...); }));
  };
  const LaunchConfig grid = k.grid_for(2);
  rejects("takes 3 arguments, but was given 2", grid, 2.0f, x);
  rejects("is a real of 8 bytes, but 'float' is f32", grid, 2.0, x, x);
  rejects("is an integer of 4 bytes, but 'float' is f32", grid, 2, x, x);
  rejects("is a buffer, but 'float' is f32", grid, x, x, x);
  rejects("argument 3 of 'kiln_kernel' is a value, but 'v0' is a pointer to f32", grid, 2.0f, x,
          0L);
  rejects("is a matrix of f64", grid, 2.0f, Matrix(x, DType::f64, 1, 2, 2), x);
  rejects("is a batch of f64", grid, 2.0f, MatrixBatch(x, DType::f64, 2, 1, 1, 1, 1), x);
  rejects("not aligned to 4 bytes", grid, 2.0f, x, x.slice(2, 8));
  rejects("the block is 3 x 1 x 1", LaunchConfig(Blocks{}, {3}), 2.0f, x, x);
  rejects("one dimension", LaunchConfig(Blocks{{1, 2}}, grid.block()), 2.0f, x, x);
  EXPECT_THAT(download<float>(x), Each(1));
}

}  // namespace
}  // namespace kiln::test
