// The kinds of launch that only an NVIDIA GPU has.
#include "gpu_test.hpp"
#include "ptx/jit_link.hpp"

namespace kiln::test {
namespace {

using testing::ElementsAre;

constexpr const char* clusters_of_four = ".reqnctapercluster 4, 1, 1";
constexpr const char* faulty =
    ".version 8.0\n.target sm_75\n.address_size 64\n.entry f() { frobnicate; }";

TEST(GpuKernels, Assemble) {
  if (ptx::jit_link_version() == 0) GTEST_SKIP() << "nvJitLink is not installed";
  for (const std::string& source :
       std::vector<std::string>{kernels::plain, kernels::dependent, kernels::cooperative,
                                kernels::cluster(), kernels::cluster(clusters_of_four)}) {
    EXPECT_NO_THROW(ptx::jit_link(source, 90)) << source;
  }
}

TEST(GpuKernels, AnErrorCarriesTheAssemblersLog) {
  if (ptx::jit_link_version() == 0) GTEST_SKIP() << "nvJitLink is not installed";
  EXPECT_TRUE(fails(Status::failed, "frobnicate", [] { ptx::jit_link(faulty, 90); }));
  EXPECT_TRUE(fails(Status::failed, "", [] { ptx::jit_link("not PTX", 90); }));
}

using GpuKernel = GpuTest;

TEST_F(GpuKernel, LoadsFromPtx) {
  const Stream stream = device().create_stream();
  const Matrix x = row({1, 2, 3});
  const Kernel add =
      device().load(std::as_bytes(std::span(std::string_view(kernels::plain)))).kernel("add");
  stream.launch(add, {Blocks{}, {2}}, x.slice_columns(1, 2), 10.0F);
  EXPECT_THAT(stream.download<float>(x), ElementsAre(1, 12, 13));
}

TEST_F(GpuKernel, LoadsFromACubinThatIsWhole) {
  if (ptx::jit_link_version() == 0) GTEST_SKIP() << "nvJitLink is not installed";
  const Bytes cubin = ptx::jit_link(kernels::plain, sm()).code;
  EXPECT_TRUE(fails(Status::invalid_argument, "cut short",
                    [&] { device().load(std::span(cubin).first(cubin.size() / 2)); }));
  const Stream stream = device().create_stream();
  const Matrix x = row({1});
  stream.launch(device().load(cubin).kernel("add"), one_thread, x, 10.0F);
  EXPECT_THAT(stream.download<float>(x), ElementsAre(11));
}

TEST_F(GpuKernel, BadInputIsRefused) {
  const Module module = device().compile(kernels::plain);
  const Kernel add = module.kernel("add");
  const Matrix x = row({0});
  const Status invalid = Status::invalid_argument;
  EXPECT_TRUE(fails(invalid, "no kernel 'dad'", [&] { module.kernel("dad"); }));
  EXPECT_TRUE(fails(invalid, "takes 2 arguments", [&] { add.bind(one_thread, x); }));
  EXPECT_TRUE(fails(invalid, "its parameter has 4", [&] { add.bind(one_thread, x, 1.0); }));
  EXPECT_TRUE(
      fails(Status::unsupported, "65535", [&] { add.bind({Blocks{{1, 65'536}}, {1}}, x, 1.0F); }));
  EXPECT_TRUE(fails(Status::failed, "frobnicate", [&] { device().compile(faulty); }));
}

TEST_F(GpuKernel, SharedMemoryAbove48KbIsOptedInto) {
  const Stream stream = device().create_stream();
  const Kernel kernel = device().compile(kernels::plain).kernel("far_shared");
  const Matrix x = row({3});
  const auto bind = [&](std::uint32_t bytes) {
    return kernel.bind(one_thread.with_shared_bytes(bytes), x, bytes - 4);
  };
  const Launch large = bind(64 * 1024);
  stream.launch(bind(50 * 1024));  // A later, smaller config must not take the opt-in back.
  stream.launch(large);
  EXPECT_THAT(stream.download<float>(x), ElementsAre(12));
  EXPECT_TRUE(fails(Status::unsupported, "1048576 bytes", [&] { bind(1 << 20); }));
}

TEST_F(GpuKernel, ACooperativeGridPassesItsBarrier) {
  const Stream stream = device().create_stream();
  const Kernel mirror = device().compile(kernels::cooperative).kernel("mirror");
  const auto config = [](std::uint32_t blocks) {
    return LaunchConfig(Blocks{{blocks}}, {256}).with_cooperative();
  };
  const auto blocks = static_cast<std::uint32_t>(mirror.max_cooperative_blocks(config(1)));
  const Matrix x = row(std::vector<float>(2 * blocks, -1));
  const Matrix arrived = row({0});
  EXPECT_TRUE(fails(Status::unsupported, "only " + std::to_string(blocks),
                    [&] { mirror.bind(config(blocks + 1), x, arrived); }));

  stream.launch(mirror, config(blocks), x, arrived);
  const std::vector<float> result = stream.download<float>(x);
  for (std::uint32_t i = 0; i < blocks; ++i) ASSERT_EQ(result[blocks + i], blocks - 1 - i) << i;
}

class GpuCluster : public HopperTest {
 protected:
  void expect_neighbours(const Kernel& kernel, const LaunchConfig& config, std::uint32_t size) {
    const Stream stream = device().create_stream();
    const Matrix x = row(std::vector<float>(config.grid().x, -1));
    stream.launch(kernel, config, x);
    const std::vector<float> result = stream.download<float>(x);
    for (std::uint32_t i = 0; i < result.size(); ++i) {
      const std::uint32_t next = i - i % size + (i + 1) % size;
      ASSERT_EQ(result[i], next) << "block " << i << ", in clusters of " << size;
    }
  }
};

TEST_F(GpuCluster, ABlockReadsItsNeighboursSharedMemory) {
  const Kernel kernel = device().compile(kernels::cluster()).kernel("neighbour");
  for (const std::uint32_t size : {2, 8})
    expect_neighbours(kernel, {Clusters{{5}, {size}}, {1}}, size);
  if (sm() == 90) expect_neighbours(kernel, {Clusters{{5}, {16}}, {1}}, 16);
}

TEST_F(GpuCluster, ACompiledSizeIsKept) {
  const Kernel kernel = device().compile(kernels::cluster(clusters_of_four)).kernel("neighbour");
  expect_neighbours(kernel, {Blocks{{8}}, {1}}, 4);
  EXPECT_TRUE(fails(Status::invalid_argument, "compiled for 4 x 1 x 1",
                    [&] { kernel.bind({Clusters{{4}, {2}}, {1}}, row({0})); }));
}

TEST_F(GpuCluster, CooperativeClustersAreCountedInBlocks) {
  const Kernel kernel = device().compile(kernels::cluster()).kernel("neighbour");
  const auto pairs = [](std::uint32_t count) {
    return LaunchConfig(Clusters{{count}, {2}}, {1}).with_cooperative();
  };
  const auto blocks = static_cast<std::uint32_t>(kernel.max_cooperative_blocks(pairs(1)));
  EXPECT_TRUE(fails(Status::unsupported, "has " + std::to_string(2 * blocks) + " blocks",
                    [&] { kernel.bind(pairs(blocks), row({0})); }));
  expect_neighbours(kernel, pairs(blocks / 2), 2);
}

using GpuDependentLaunch = HopperTest;

TEST_F(GpuDependentLaunch, StartsEarlyAndSeesItsPredecessorsResult) {
  const Stream stream = device().create_stream();
  const Module module = device().compile(kernels::dependent);
  const Matrix x = row({0, 0, 0});
  const Launch consume = module.kernel("consume").bind(one_thread.with_dependent_launch(), x);
  int early_starts = 0;  // The driver may overlap the kernels, but need not every time.
  for (const float value : {1, 2, 3, 4, 5, 6, 7, 8}) {
    stream.launch(module.kernel("produce"), one_thread, x, value);
    stream.launch(consume);
    const std::vector<float> seen = stream.download<float>(x);
    EXPECT_EQ(seen[2], value);
    early_starts += seen[1] != value ? 1 : 0;
  }
  EXPECT_GT(early_starts, 0);
}

}  // namespace
}  // namespace kiln::test
