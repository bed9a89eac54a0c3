#pragma once

#include "support/environment.hpp"

namespace kiln::test {

/// A test of the kernels that kiln makes for a GPU, interpreted on the host.
class Emulated : public testing::TestWithParam<const char*> {
 protected:
  const Device& device() const { return device_; }

 private:
  ScopedVariable plugins_{"KILN_PLUGIN_PATH", KILN_EMULATOR_FOLDER};
  ScopedVariable gpu_{"KILN_EMULATED_GPU", GetParam()};
  ScopedFolder cache_{"KILN_CACHE_DIR"};
  Device device_ = open("emulator");
};

inline auto emulated_gpus() { return testing::Values("sm_80", "sm_90", "gfx90a"); }

}  // namespace kiln::test
