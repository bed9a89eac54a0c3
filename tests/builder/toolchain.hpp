#pragma once

#include <gmock/gmock.h>

#include "kiln/builder.hpp"
#include "support/environment.hpp"

namespace kiln::test {

/// A test of one backend and architecture, which is skipped where they are not to be had.
class ToolchainTest : public testing::TestWithParam<GenerateOptions> {
 protected:
  void SetUp() override {
    const builder::Builder empty("empty", 1);
    try {
      const std::string usual = generate(empty, {GetParam().backend}).architecture;
      if (GetParam().backend == "hip" && usual.front() != GetParam().architecture.front()) {
        GTEST_SKIP() << "the plugin was built for " << usual;
      }
      generate(empty, GetParam());
    } catch (const Error& error) {
      if (error.status() != Status::unavailable) throw;
      GTEST_SKIP() << error.what();
    }
  }
};

}  // namespace kiln::test

namespace kiln {

inline void PrintTo(const GenerateOptions& options, std::ostream* out) {
  *out << options.backend << "-" << options.architecture;
}

}  // namespace kiln
