#include <nlohmann/json.hpp>

#include "fixtures.hpp"

namespace kiln::cli {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class GenMatmul : public CommandTest {
 protected:
  bool has_plugin(const std::string& name) const {
    for (const json& backend : json::parse(output_of({"backends", "--json"})).flatten()) {
      if (backend == name) return true;
    }
    return false;
  }

  void SetUp() override {
    if (!has_plugin("opencl")) GTEST_SKIP() << "the opencl plugin was not built";
  }

  std::vector<json> launch_data() const {
    std::vector<json> kernels;
    for (const std::string& name : files()) {
      if (name.ends_with(".json")) kernels.push_back(json::parse(read(name)));
    }
    return kernels;
  }

  std::string contents(const json& name) const { return read("out/" + name.get<std::string>()); }
};

TEST_F(GenMatmul, LaunchDataNamesEachCandidatesFiles) {
  const std::string listing = output_of({"gen", "matmul", "a.mtx", "-b", "opencl", "-o", "out"});
  std::size_t tables = 0;
  for (const json& kernel : launch_data()) {
    const std::string source = kernel.at("source");
    EXPECT_THAT(source, testing::MatchesRegex("a\\.[-a-z0-9_.]+\\.cl"));
    EXPECT_THAT(listing, HasSubstr("out/" + source + '\n'));
    EXPECT_THAT(contents(source), HasSubstr(kernel.at("entries").at(0).get<std::string>()));
    EXPECT_FALSE(kernel.at("layout").empty());
    for (const json& table : kernel.at("tables")) EXPECT_NE(contents(table), "");
    tables += kernel.at("tables").size();
  }
  EXPECT_GT(tables, 0);
}

TEST_F(GenMatmul, CompilesPtxWithoutADevice) {
  if (!has_plugin("ptx")) GTEST_SKIP() << "the ptx plugin was not built";
  output_of({"gen", "matmul", "a.mtx", "-b", "ptx", "--arch", "sm_90", "--variant", "stream-c",
             "--compile", "-o", "out"});
  ASSERT_FALSE(launch_data().empty());
  for (const json& kernel : launch_data()) {
    EXPECT_THAT(kernel.at("variant").get<std::string>(), testing::StartsWith("stream-c"));
    EXPECT_THAT(contents(kernel.at("source")), HasSubstr(".target sm_90"));
    EXPECT_THAT(contents(kernel.at("binary")), testing::StartsWith("\177ELF"));
    EXPECT_GT(kernel.at("registers").get<int>(), 0);
  }
  expect_refusal({"gen", "matmul", "a.mtx", "-b", "ptx", "--arch", "volta", "-o", "new"}, 2,
                 "volta");
}

TEST_F(GenMatmul, AnErrorInALaterCaseLeavesNothingBehind) {
  write("other/a.mtx", array(1, 1, "2"));
  expect_refusal({"gen", "matmul", "a.mtx", "other/a.mtx", "-b", "opencl", "--variant",
                  "stream-c:columns=1", "-o", "new/kernels"},
                 2, "two kernels would be saved as");
}

}  // namespace
}  // namespace kiln::cli
