#include <cmath>
#include <nlohmann/json.hpp>

#include "fixtures.hpp"

namespace kiln::cli {
namespace {

using nlohmann::json;
using testing::ElementsAre;
using testing::HasSubstr;

class BenchMatmul : public DeviceTest {
 protected:
  Reply try_bench(std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(),
                     {"bench", "matmul", "-b", "opencl", "--tune", "model", "--json", "r.json"});
    return kiln(arguments);
  }

  /// Returns the table.
  std::string bench(const std::vector<std::string>& arguments) const {
    const Reply reply = try_bench(arguments);
    EXPECT_EQ(reply.status, 0) << reply.err;
    return reply.out;
  }

  json report() const { return json::parse(read("r.json")); }

  /// One field of every result.
  template <class T = std::string>
  std::vector<T> column(const std::string& key) const {
    std::vector<T> values;
    const json results = report().at("results");
    for (const json& result : results) values.push_back(result.at(key).get<T>());
    return values;
  }
};

TEST_F(BenchMatmul, ScoresEachCaseAgainstItsFloor) {
  const std::string table = bench({"b.mtx", "a.mtx", "--n", "5000", "--beta", "1", "--jobs", "2"});
  EXPECT_EQ(report().at("schema"), 1);
  EXPECT_THAT(column("case"), ElementsAre("b", "a"));
  EXPECT_THAT(column("status"), ElementsAre("ok", "ok"));
  EXPECT_THAT(column<int>("m"), ElementsAre(3, 2));
  EXPECT_THAT(column<int>("nnz"), ElementsAre(6, 3));
  EXPECT_THAT(column<double>("error"), testing::Each(testing::Le(1)));

  // B is read, and C is read and written.
  const double row_us = 8 * 5000 / (1e3 * report().at("copy_gb_s").get<double>());
  const std::vector<double> floors = column<double>("floor_us");
  EXPECT_THAT(floors, ElementsAre(testing::DoubleNear((2 + 2 * 3) * row_us, 1e-6),
                                  testing::DoubleNear((3 + 2 * 2) * row_us, 1e-6)));

  const std::vector<double> times = column<double>("time_us");
  const std::string label = "geometric mean score ";
  ASSERT_THAT(table, HasSubstr(label));
  EXPECT_NEAR(std::stod(table.substr(table.find(label) + label.size())),
              std::sqrt(floors[0] / times[0] * floors[1] / times[1]), 1e-3);
}

TEST_F(BenchMatmul, ACaseListMixesSumsAndTypes) {
  write("lists/cases.json", R"([{"a": ["../a.mtx", "../a.mtx"], "beta": 1, "n": 1000},
                                {"a": "../b.mtx", "dtype": "f32", "n": 500, "alpha": 3}])");
  bench({"--cases", "lists/cases.json", "--alpha", "2", "--gemm-tflops", "1e-6,2e-6"});
  EXPECT_THAT(column("case"), ElementsAre("a+a", "b"));
  EXPECT_THAT(column("dtype"), ElementsAre("f64", "f32"));
  EXPECT_THAT(column<int>("k"), ElementsAre(6, 2));
  EXPECT_THAT(column<double>("alpha"), ElementsAre(2, 2));
  EXPECT_THAT(column<double>("beta"), ElementsAre(1, 0));
  EXPECT_THAT(column<double>("floor_us"),
              ElementsAre(testing::DoubleEq(2 * 6 * 1000), testing::DoubleEq(6 * 500)));
}

TEST_F(BenchMatmul, RunsTheExamplesWhenGivenNoFiles) {
  bench({"--n", "256"});
  EXPECT_THAT(column("case"), testing::IsSupersetOf({"p2-hex-m0", "p2-tri-m460+p2-tri-m6"}));
  EXPECT_THAT(column("status"), testing::Each("ok"));
}

TEST_F(BenchMatmul, AnAbsentBackendBesideAnotherIsARow) {
  EXPECT_THAT(bench({"-b", "nonesuch,opencl:99", "a.mtx", "--n", "256"}),
              HasSubstr("skipped nonesuch: "));
  EXPECT_THAT(column("backend"), ElementsAre("opencl", "nonesuch", "opencl:99"));
  EXPECT_THAT(column("status"), ElementsAre("ok", "unavailable", "unavailable"));
  EXPECT_TRUE(report().at("results").at(1).at("time_us").is_null());
}

TEST_F(BenchMatmul, WritesThePageThatReportMakesOfItsJson) {
  const std::string odd = "<b>\"\xff.mtx";
  write(odd, array(1, 1, "2"));
  bench({"-b", "nonesuch", odd, "--n", "256", "--html", "r.html"});
  const std::string page = read("r.html");
  EXPECT_THAT(page, HasSubstr(">&#60;b&#62;&#34;\xef\xbf\xbd</text>"));
  EXPECT_THAT(page, HasSubstr("<td>nonesuch</td>"));
  EXPECT_THAT(page, HasSubstr("<td>opencl</td><td>OpenCL "));
  write("bench", read("r.json"));  // A page's title is its file's name.
  EXPECT_EQ(output_of({"report", "bench", "--html", "-"}), page);
}

TEST_F(BenchMatmul, ResumesByWhatACaseIsAndKeepsOtherResults) {
  const std::string odd = "\"$(x)\xff\n.mtx";
  write(odd, array(1, 1, "2"));
  bench({odd, "a.mtx", "--n", "256", "--resume"});
  json marked = report();
  for (json& result : marked.at("results")) result["plan_s"] = -1;
  write("r.json", marked.dump());

  write("a.mtx", array(2, 3, "9 0 2 0 0 3"));
  bench({"a.mtx", odd, "--n", "256", "--resume"});
  EXPECT_THAT(column("case"), ElementsAre("a", "\"$(x)\xef\xbf\xbd\n", "a"));
  EXPECT_THAT(column<double>("plan_s"), ElementsAre(testing::Gt(0), -1, -1));
}

TEST_F(BenchMatmul, AWrongResultIsReportedAndNotScored) {
  if (!run_only_the_first_block()) GTEST_SKIP() << "needs PoCL";
  const Reply reply = try_bench({"a.mtx", "--n", "10000"});
  EXPECT_EQ(reply.status, 1) << reply.err;
  EXPECT_THAT(reply.out, testing::EndsWith("0 of 1 cases correct\n"));
  EXPECT_THAT(column("status"), ElementsAre("wrong"));
}

TEST_F(BenchMatmul, AnUnknownVariantWritesNothing) {
  expect_refusal({"bench", "matmul", "a.mtx", "b.mtx", "-b", "opencl", "--variant", "stream-x",
                  "--jobs", "2", "--json", "r.json"},
                 2, "stream-x");
}

}  // namespace
}  // namespace kiln::cli
