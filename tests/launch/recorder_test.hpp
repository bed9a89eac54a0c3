#pragma once

#include <cstdint>

#include "recorder/machine.hpp"
#include "support/environment.hpp"

namespace kiln::test {

/// A test on the recorder plugin. A kernel has the limits that `machine_` had when it was made.
class RecorderTest : public testing::Test {
 protected:
  Kernel make_kernel() const { return device_.compile("source").kernel("step"); }

  /// What the backend sees of an argument.
  static Bytes seen(const Buffer& buffer) {
    return Argument::of(reinterpret_cast<std::uintptr_t>(buffer.native()) + buffer.offset()).value;
  }
  static Bytes seen(const Matrix& matrix) { return seen(matrix.buffer()); }
  static Bytes seen(double value) { return Argument::of(value).value; }

  ScopedVariable plugins_{"KILN_PLUGIN_PATH", KILN_RECORDER_FOLDER};
  Machine machine_;
  Device device_ = adopt("recorder", &machine_);
  Stream stream_ = device_.create_stream();
};

}  // namespace kiln::test
