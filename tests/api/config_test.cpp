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

TEST_F(Config, IsTheSameHoweverItWasSaved) {
  const std::string plain = "matmul:\n- family: looped\n  parameters: {rows: 16}\n";
  std::string utf16 = "\xff\xfe";
  for (const char c : plain) utf16 += {c, '\0'};
  for (const std::string& text : std::vector<std::string>{
           plain, utf16, "\xef\xbb\xbfmatmul:\r\n- family: looped\r\n  parameters: {rows: 16}\r\n",
           "# Note\rmatmul:\r- family: looped\r  parameters: {rows: 16}\r",
           "---\nmatmul:\n- family: 'looped'\n  when:\n  parameters: {rows: 016}\n---\n",
           R"({"matmul": [{"family": "looped", "parameters": {"rows": +16}}]})"}) {
    folder_.write("opencl/default.yaml", text);
    EXPECT_THAT(listed("gpu"), testing::ElementsAre("looped:rows=16")) << text;
  }
}

TEST_F(Config, InTheWrongPlaceGivesAWarning) {
  folder_.write("opencl/default.yml", "matmul: [{family: looped}]");
  folder_.write("gpu.yaml", "matmul: [{family: looped}]");
  testing::internal::CaptureStderr();
  listed("gpu");
  EXPECT_THAT(testing::internal::GetCapturedStderr(),
              testing::AllOf(testing::HasSubstr("/default.yml is not read"),
                             testing::HasSubstr("/gpu.yaml is not read")));
}

TEST_F(Config, BadParameterOfAPluginsOwnFamilyIsNamedWithItsLine) {
  if (std::ranges::count(backends(), "ptx", &BackendInfo::name) == 0)
    GTEST_SKIP() << "no ptx plugin";
  const auto expect_blame = [&](const std::string& text, const std::string& message) {
    folder_.write("ptx/default.yaml", text);
    EXPECT_TRUE(
        fails(Status::invalid_argument, message, [&] { generate(Reduce{}, {"ptx", "sm_90"}); }));
  };
  expect_blame("reduce:\n- family: reduce-tma\n  parameters:\n    threads: 0",
               "default.yaml:4: parameter 'threads' is 0");
  expect_blame("reduce:\n- family: fastest",
               "choose from reduce-rows, reduce-split, reduce-strided, reduce-tma");
}

TEST_F(Config, MistakeIsNamedWithItsFileAndLine) {
  const std::vector<std::pair<std::string, std::string>> mistakes{
      {"", "default.yaml:1: the config is empty"},
      {"# matmul:\r\n", "default.yaml:1: the config is empty"},
      {"- family: looped", "default.yaml:1: a config must be a map"},
      {"matmul:\n\n\nreduce: []", "default.yaml:1: 'matmul' has no value"},
      {"reduce: []\n---\nmatmul: []", "default.yaml:3: a config is one document"},
      {"{matmul: [{family: looped}]}\n,", "default.yaml:2: a comma or other mark stands outside"},
      {"matmul: []\nmatmul: []", "default.yaml:2: 'matmul' is given twice"},
      {"matmul:\n\t- family: looped", "indent with spaces, not tabs"},
      {"matmul: [{family: looped}]\nreduce: [{famly: reduce-rows}]",
       "default.yaml:2: unknown key 'famly': did you mean 'family'?"},
      {"matmul:\n- looped", "default.yaml:2: a candidate must be a map"},
      {"matmul:\n- family: reduce-rows",
       "default.yaml:2: family 'reduce-rows' is for reduce, but is listed under matmul"},
      {"matmul:\n- when: {m: 2}\n  family: fastest",
       "default.yaml:3: backend 'opencl' has no family 'fastest': choose from looped, "
       "looped-async, panel-async, panel-direct, slab-gather, slab-unrolled, split-k, split-rows, "
       "split-rows-async, stream-b, stream-c"},
      {"matmul:\n- family: looped\n  parameters:\n    lanes: 32\n    Rows: 2",
       "default.yaml:5: unknown parameter 'Rows': did you mean 'rows'?"},
      {"matmul:\n- family: looped\n  parameters:\n    rows: 2\n    rows: 4",
       "default.yaml:5: 'rows' is given twice"},
      {"matmul:\n- family: looped\n  parameters:\n    rows:\n    lanes: 32",
       "default.yaml:4: 'rows' has no value"},
      {"matmul:\n- family: looped\n  when:\n    m: 2\n    term: 1",
       "default.yaml:5: unknown feature 'term': did you mean 'terms'?"},
      {"matmul:\n- {family: looped, when: {m: [1, 2]}}",
       "default.yaml:2: a condition is one integer"},
      {"matmul:\n- {family: looped, when: {m: {mx: 2}}}",
       "default.yaml:2: unknown key 'mx': did you mean 'max'?"},
      {"matmul:\n- {family: looped, when: {n: 9223372036854775808}}",
       "default.yaml:2: '9223372036854775808' is not an integer of 64 bits"},
      {"matmul:\n- &many {family: looped, parameters: {a: &x [1,2,3,4,5,6,7,8], b: *x, c: *x, d: "
       "*x}}"
       "\n- *many",
       "default.yaml:2: the list makes over 4096 candidates"},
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
