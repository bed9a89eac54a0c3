#include <set>
#include <unordered_set>

#include "support/environment.hpp"

namespace kiln::test {
namespace {

constexpr LaunchConfig bare(Blocks{{8}}, {32});

TEST(LaunchConfig, CountsItsGridInBlocksHoweverItWasGiven) {
  constexpr LaunchConfig clustered(Clusters{.count = {4, 3}, .size = {2, 1, 2}}, {32});
  EXPECT_EQ(clustered.grid(), (Dim3{8, 3, 2}));
  const LaunchConfig same = LaunchConfig(Blocks{{8, 3, 2}}, {32}).with_cluster({2, 1, 2});
  EXPECT_EQ(clustered, same);
  EXPECT_EQ(std::hash<LaunchConfig>()(clustered), std::hash<LaunchConfig>()(same));
}

TEST(LaunchConfig, EveryFieldTakesPartInOrderAndHash) {
  const std::set<LaunchConfig> configs{bare,
                                       {Blocks{{1, 8}}, {32}},
                                       {Blocks{{32}}, {8}},
                                       {Blocks{{8}}, {32, 1, 2}},
                                       bare.with_cluster({1}),
                                       bare.with_cluster({2}),
                                       bare.with_shared_bytes(1),
                                       bare.with_cooperative(),
                                       bare.with_dependent_launch()};
  EXPECT_EQ(configs.size(), 9U);
  std::unordered_set<std::size_t> hashes;
  for (const LaunchConfig& config : configs) hashes.insert(std::hash<LaunchConfig>()(config));
  EXPECT_EQ(hashes.size(), 9U);
}

TEST(LaunchConfig, RejectsClustersWhoseBlocksWouldWrapRound) {
  EXPECT_TRUE(fails(Status::invalid_argument, "4294967298 blocks", [] {
    static_cast<void>(LaunchConfig(Clusters{.count = {0x8000'0001}, .size = {2}}, {32}));
  }));
}

}  // namespace
}  // namespace kiln::test
