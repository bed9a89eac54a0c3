// Users' own kernels, run on OpenCL.
#include <gmock/gmock.h>

#include "support/environment.hpp"
#include "support/guarded_product.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

using testing::ElementsAre;

constexpr const char* source = R"(
kernel void scale(global float* to, global const float* from, float factor) {
  to[get_global_id(0)] = factor * from[get_global_id(0)];
}

kernel void reverse(global float* x, local float* tile) {
  tile[get_local_id(0)] = x[get_local_id(0)];
  barrier(CLK_LOCAL_MEM_FENCE);
  x[get_local_id(0)] = tile[get_local_size(0) - 1 - get_local_id(0)];
}

typedef struct { float first; int step; } Ramp;
kernel void ramp(global float* x, Ramp ramp) {
  const int i = get_global_id(0) + get_global_size(0) * get_global_id(1);
  x[i] = ramp.first + i * ramp.step;
}
)";

constexpr LaunchConfig four(Blocks{{2}}, {2});

class OwnKernel : public OpenclTest {
 protected:
  Kernel kernel(std::string_view name) const { return device().compile(source).kernel(name); }

  Matrix row(const std::vector<float>& values) const {
    const Matrix matrix = device().allocate(DType::f32, 1, std::ssize(values));
    device().create_stream().upload<float>(matrix, values);
    return matrix;
  }
};

TEST_F(OwnKernel, RunsBoundUnboundAndRebound) {
  const Stream stream = device().create_stream();
  const Kernel scale = kernel("scale");
  const Matrix x = row({1, 2, 3, 4});
  const Matrix y = row({0, 0, 0, 0});
  const Launch there = scale.bind(four, y, x, 2.0F);
  const Launch back = there.rebind(x, y);
  stream.launch(there);
  stream.launch(back);
  stream.launch(scale, four, y, x, 3.0F);
  stream.launch(scale, four, x, y, 5.0F);
  EXPECT_THAT(stream.download<float>(x), ElementsAre(60, 120, 180, 240));
  stream.launch(device().create_graph(std::vector{there, back, there}));
  EXPECT_THAT(stream.download<float>(y), ElementsAre(480, 960, 1440, 1920));
}

TEST_F(OwnKernel, TakesAStructAndAGridOfTwoDimensions) {
  struct Ramp {
    float first;
    std::int32_t step;
  };
  const Stream stream = device().create_stream();
  const Matrix x = row({0, 0, 0, 0});
  stream.launch(kernel("ramp"), {Blocks{{1, 2}}, {2}}, x, Ramp{0.5, 2});
  EXPECT_THAT(stream.download<float>(x), ElementsAre(0.5, 2.5, 4.5, 6.5));
}

TEST_F(OwnKernel, TakesASliceThatTheDeviceCanAddress) {
  const Stream stream = device().create_stream();
  const Kernel scale = kernel("scale");
  const Matrix wide = row(std::vector<float>(2048, 1));
  stream.launch(scale, four, wide.slice_columns(1024, 4), wide, 7.0F);
  EXPECT_THAT(stream.download<float>(wide.slice_columns(1023, 6)), ElementsAre(1, 7, 7, 7, 7, 1));
  EXPECT_TRUE(fails(Status::unsupported, "starts 4 bytes into its cl_mem",
                    [&] { scale.bind(four, wide.slice_columns(1, 4), wide, 7.0F); }));
}

TEST_F(OwnKernel, GivesDynamicSharedMemoryToALastLocalPointer) {
  const Stream stream = device().create_stream();
  const Matrix x = row({1, 2, 3, 4});
  const LaunchConfig one_block(Blocks{}, {4});
  stream.launch(kernel("reverse"), one_block.with_shared_bytes(16), x);
  EXPECT_THAT(stream.download<float>(x), ElementsAre(4, 3, 2, 1));
  EXPECT_TRUE(fails(Status::invalid_argument, "ends in a local pointer",
                    [&] { kernel("reverse").bind(one_block, x); }));
  EXPECT_TRUE(fails(Status::invalid_argument, "ends in no local pointer",
                    [&] { kernel("scale").bind(four.with_shared_bytes(16), x, x, 1.0F); }));
}

TEST_F(OwnKernel, ACompileErrorCarriesTheLog) {
  EXPECT_TRUE(fails(Status::failed, "no_such_variable", [&] {
    device().compile("kernel void f(global int* x) { *x = no_such_variable; }");
  }));
}

TEST_F(OwnKernel, BadInputIsRefused) {
  const Kernel scale = kernel("scale");
  const Matrix x = row({1, 2, 3, 4});
  const auto expect = [&](Status status, const char* message, const LaunchConfig& config,
                          const auto&... arguments) {
    EXPECT_TRUE(fails(status, message, [&] { scale.bind(config, arguments...); }));
  };
  expect(Status::invalid_argument, "takes 3 arguments, but was given 2", four, x, x);
  expect(Status::invalid_argument, "8 bytes, but its parameter has 4", four, x, x, 1.0);
  expect(Status::invalid_argument, "is a value, but must be a buffer", four, x, 1.0, 1.0F);
  expect(Status::unsupported, "the block is 1048576", {Blocks{}, {1 << 20}}, x, x, 1.0F);
  expect(Status::unsupported, "1073741824 bytes", four.with_shared_bytes(1 << 30), x, x, 1.0F);
  expect(Status::unsupported, "no clusters", four.with_cluster({2}), x, x, 1.0F);
  expect(Status::unsupported, "no cooperative", four.with_cooperative(), x, x, 1.0F);
  EXPECT_TRUE(fails(Status::invalid_argument, "no kernel 'scael'", [&] { kernel("scael"); }));
}

TEST_F(OwnKernel, AProductIsRebound) {
  const Matmul matmul{.a = {from_rows({{1, 2}, {0, 3}})}, .beta = 1};
  const GuardedProduct first(device(), matmul, Placement::aligned(65));
  const GuardedProduct second(device(), matmul, Placement::aligned(65));
  const Launch launch = device().plan(matmul, {.tune = Tune::model}).bind(first.b(), first.c());
  second.reset_c();
  second.stream().launch(launch.rebind(second.b()[0], second.c()));
  EXPECT_TRUE(second.holds_result());
}

}  // namespace
}  // namespace kiln::test
