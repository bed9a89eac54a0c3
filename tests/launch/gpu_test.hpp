#pragma once

#include <gmock/gmock.h>

#include "gpu_kernels.hpp"
#include "support/environment.hpp"

namespace kiln::test {

constexpr LaunchConfig one_thread(Blocks{}, {1});

class GpuTest : public DeviceTest {
 protected:
  GpuTest() : DeviceTest("ptx") {}

  int sm() const { return std::stoi(device().info().architecture.substr(3)); }

  Matrix row(const std::vector<float>& values) const {
    const Matrix matrix = device().allocate(DType::f32, 1, std::ssize(values));
    device().create_stream().upload<float>(matrix, values);
    return matrix;
  }
};

class HopperTest : public GpuTest {
 protected:
  void SetUp() override {
    GpuTest::SetUp();
    if (!IsSkipped() && sm() < 90) GTEST_SKIP() << "this needs sm_90, and the GPU is sm_" << sm();
  }
};

}  // namespace kiln::test
