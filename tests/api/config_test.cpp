#include <gmock/gmock.h>

#include "support/environment.hpp"
#include "support/guarded_product.hpp"
#include "support/operators.hpp"

namespace kiln::test {
namespace {

class Config : public OpenclTest {
 protected:
  std::vector<std::string> listed(const std::string& architecture) const {
    std::vector<std::string> lines;
    for (const GeneratedKernel& kernel : generate(matmul_, {"opencl", architecture})) {
      lines.push_back(kernel.variant + (kernel.refusal.empty() ? "" : " (" + kernel.refusal + ")"));
    }
    return lines;
  }

  const Matmul matmul_{.a = {from_rows({{1, 0, 2}, {0, 3, 0}})}};
  const ScopedFolder folder_{"KILN_CONFIG_PATH"};
};

TEST_F(Config, UsersFolderReplacesThePluginsOwn) {
  folder_.write("opencl/default.yaml", R"(matmul:
    - {family: looped, when: {nonzeros: {min: 4}}}
    - {family: stream-c, parameters: {columns: [1, 2], early_c: [0, 4]}, when: {m: 2}}
    - {family: stream-b, parameters: {columns: 4}})");
  folder_.write("opencl/cpu.yaml", "matmul:\r\n  - family: split-k\r\n");

  EXPECT_THAT(listed("cpu"), testing::ElementsAre("split-k:default"));
  EXPECT_THAT(listed("gpu"),
              testing::ElementsAre(
                  "stream-c:columns=1,early_c=0",
                  "stream-c:columns=1,early_c=4 (it is the same as stream-c:columns=1,early_c=0)",
                  "stream-c:columns=2,early_c=0",
                  "stream-c:columns=2,early_c=4 (it is the same as stream-c:columns=2,early_c=0)",
                  "stream-b:columns=4 (it moves 32 bytes at once, and the limit is 16)",
                  "looped:default (nonzeros is 3, below 4)"));
}

TEST_F(Config, WithNoUnalignedCandidateStillGivesAFallback) {
  folder_.write("opencl/default.yaml", "matmul: [{family: stream-c, parameters: {columns: 2}}]");
  const MatmulPlan plan = device().plan(matmul_, {.tune = Tune::model});
  EXPECT_EQ(plan.explain().variant, "stream-c:columns=2");
  EXPECT_EQ(plan.explain().fallback, "looped:default");
  EXPECT_TRUE(GuardedProduct(device(), matmul_, Placement::odd(9)).check(plan));
}

TEST_F(Config, MistakeIsNamedWithItsFileAndLine) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"", "default.yaml:1: a config must be a map"},
      {"matmul: [", "default.yaml:1: "},
      {"matmull: []", "default.yaml:1: unknown key 'matmull': did you mean 'matmul'?"},
      {"matmul: 3", "default.yaml:1: 'matmul' must be a list"},
      {"matmul:\n- when: {}", "default.yaml:2: a candidate needs a family"},
      {"matmul:\n- family: looped\n  parameter: {}",
       "default.yaml:3: unknown key 'parameter': did you mean 'parameters'?"},
      {"matmul:\n- family: looped\n  family: split-k", "default.yaml:3: 'family' is given twice"},
      {"matmul:\n- family: loopd",
       "default.yaml:2: backend 'opencl' has no family 'loopd': did you mean 'looped'?"},
      {"matmul:\n- {family: looped, parameters: {row: 2}}",
       "default.yaml:2: unknown parameter 'row': did you mean 'rows'?"},
      {"matmul:\n- {family: looped, parameters: {rows: 2.5}}",
       "default.yaml:2: '2.5' is not an integer"},
      {"matmul:\n- {family: looped, parameters: {rows: 0}}",
       "default.yaml:2: parameter 'rows' is 0, but must be from 1 to 32"},
      {"matmul:\n- {family: looped, when: {nonzero: 1}}",
       "default.yaml:2: unknown feature 'nonzero': did you mean 'nonzeros'?"},
      {"matmul:\n- {family: looped, when: {m: {min: 2, max: 1}}}",
       "default.yaml:2: min is above max"},
  };
  for (const auto& [text, message] : mistakes) {
    folder_.write("opencl/default.yaml", text);
    EXPECT_TRUE(fails(Status::invalid_argument, message, [&] { device().plan(matmul_); })) << text;
  }
}

}  // namespace
}  // namespace kiln::test
