#include <nlohmann/json.hpp>

#include "fixtures.hpp"

namespace kiln::cli {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

using BenchLaunch = DeviceTest;

TEST_F(BenchLaunch, TimesEachCaseBesideTheDriversCall) {
  const std::string table =
      output_of({"bench", "launch", "-b", "absent,opencl", "--json", "r.json", "--html", "r.html"});
  EXPECT_THAT(table, HasSubstr("skipped absent"));
  EXPECT_THAT(table, testing::ContainsRegex("clEnqueueNDRangeKernel .* 1.000\nbound "));

  std::vector<std::string> rows;
  const json report = json::parse(read("r.json"));
  for (const json& row : report.at("results")) {
    EXPECT_EQ(row.at("op"), "launch");
    EXPECT_EQ(row.at("status"), row.at("backend") == "absent" ? "unavailable" : "ok");
    if (row.at("status") != "ok") continue;
    rows.push_back(row.at("case").get<std::string>() + " " + row.at("backend").get<std::string>());
    EXPECT_GT(row.at("ratio"), 0);
  }
  EXPECT_THAT(rows, ElementsAre("bound opencl", "bound clEnqueueNDRangeKernel",
                                "fresh-config opencl", "fresh-config clEnqueueNDRangeKernel",
                                "graph opencl", "graph clEnqueueNDRangeKernel"));
  EXPECT_THAT(read("r.html"), HasSubstr("fresh-config"));
  EXPECT_THAT(output_of({"report", "r.json"}), HasSubstr("fresh-config"));
}

TEST_F(BenchLaunch, RefusesBeforeItMeasures) {
  expect_refusal({"bench", "launch", "-b", "opencI", "--json", "r.json"}, 3, "opencI");
  expect_refusal({"bench", "launch", "--json", "absent/r.json"}, 2, "cannot write absent/r.json");
}

}  // namespace
}  // namespace kiln::cli
