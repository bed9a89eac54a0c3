#include <gtest/gtest.h>

#include <vector>

#include "kiln/kiln.hpp"
#include "kiln/sdk/target.hpp"
#include "kiln/sdk/wire.hpp"
#include "records.hpp"

namespace {

TEST(ReleasedPlugin, TunesAndRunsItsOwnKernel) {
  const kiln::Device device = kiln::open("released");
  EXPECT_EQ(device.info().name, "Released");
  EXPECT_EQ(device.info().driver, "1.0");

  const std::vector<double> a{1, 0, 2, 0, 3, 0};
  const kiln::MatmulPlan plan = device.plan(
      {.a = {kiln::Operator(2, 3, a.data(), 3)}, .alpha = 2, .beta = 0.5, .columns = 64},
      {.tune = kiln::Tune::fresh});
  const kiln::Trial& trial = plan.explain().trials.at(0);
  EXPECT_EQ(trial.outcome, kiln::Trial::Outcome::chosen) << trial.reason;
  EXPECT_EQ(trial.resources.registers, 11);
  EXPECT_EQ(trial.resources.local_bytes, 14);

  const kiln::Stream stream = device.create_stream();
  const kiln::Matrix b = device.allocate(kiln::DType::f64, 3, 40).slice_columns(1, 2);
  const kiln::Matrix c = device.allocate(kiln::DType::f64, 2, 2);
  stream.upload<double>(b, std::vector<double>{1, 2, 3, 4, 5, 6});
  stream.upload<double>(c, std::vector<double>{2, 4, 6, 8});
  stream.launch(plan.bind(b, c));
  EXPECT_EQ(stream.download<double>(c), (std::vector<double>{23, 30, 21, 28}));
}

// The plugin has no use for a dialect, which most others live by.
TEST(ReleasedPlugin, HasItsDialectRead) {
  std::string record;
  abi_1_0::put(record, abi_1_0::Dialect{"a", "b", "c", "d",  "e",   "f", "g", "h",  "i", "j", "k",
                                        "l", "m", "n", true, false, "o", "p", true, "q", "r", "s",
                                        "t", "u", "v", "w",  "x",   "y", "z", "0",  "1"});
  kiln::Dialect d;
  kiln::wire::decode(std::as_bytes(std::span(record)), d);
  EXPECT_EQ(d.extension + d.f64_prelude + d.entry + d.global + d.shared + d.shared_array +
                d.restrict_qualifier + d.thread_index + d.block_index + d.block_count + d.barrier +
                d.int64 + d.streaming_load + d.streaming_store + d.read_only_load +
                d.await_predecessor + d.capped_entry + d.global_barrier + d.rsqrt + d.fast_divide +
                d.widen_f16 + d.atomic_add + d.device_fence + d.shuffle + d.shuffle_xor +
                d.subgroup_barrier + d.no_contraction + d.rounded_product,
            "abcdefghijklmnopqrstuvwxyz01");
  EXPECT_TRUE(d.vector_arithmetic && !d.buffer_offsets && d.dynamic_shared);
}

}  // namespace
