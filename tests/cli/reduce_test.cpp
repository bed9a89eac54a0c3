#include <nlohmann/json.hpp>

#include "fixtures.hpp"

namespace kiln::cli {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class ReduceCommand : public DeviceTest {
 protected:
  std::string reduce(const std::string& verb, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {verb, "reduce", "-b", "opencl"});
    return output_of(arguments);
  }
};

TEST_F(ReduceCommand, GivesAValueForEachRowOrOneForAll) {
  write("x.csv", "a,b,c\n1,-7,2\n4,nan,6\n");
  EXPECT_EQ(reduce("run", {"x.csv", "--op", "max-abs"}), array(2, 1, "7 nan"));
  EXPECT_EQ(reduce("run", {"b.mtx", "--op", "max-abs", "-o", "rows.npy"}), "");
  EXPECT_THAT(read("rows.npy"), HasSubstr("'shape': (3, 1)"));
  EXPECT_EQ(reduce("run", {"rows.npy", "--op", "sum", "--all"}), array(1, 1, "12"));
}

TEST_F(ReduceCommand, FusesTwoInputs) {
  write("u.txt", "-2 2\n2 2\n6 6\n");
  EXPECT_EQ(reduce("run", {"b.mtx", "u.txt", "--op", "error-norm", "--atol", "1", "--rtol", "0.5"}),
            array(3, 1, "1.25 6.25 3.8125"));
}

TEST_F(ReduceCommand, RoundsItsInputsToSixteenBitsAndSumsInThirtyTwo) {
  write("x.txt", "65504 65504 2049\n");
  EXPECT_EQ(reduce("run", {"x.txt", "--dtype", "f16"}), array(1, 1, "133056"));
}

TEST_F(ReduceCommand, TakesEmptyMatrices) {
  write("no-rows.mtx", array(0, 3, ""));
  write("no-columns.mtx", array(2, 0, ""));
  EXPECT_EQ(reduce("run", {"no-rows.mtx"}), array(0, 1, ""));
  EXPECT_EQ(reduce("run", {"no-columns.mtx"}), array(2, 1, "0 0"));
  expect_refusal({"run", "reduce", "no-columns.mtx", "--op", "min"}, 2, "no min of no values");
  expect_refusal({"run", "reduce", "no-rows.mtx", "--op", "max", "--all"}, 2, "is 0 x 3");
}

TEST_F(ReduceCommand, BenchesEachCaseOnceAndResumesBesideMatmul) {
  output_of({"bench", "matmul", "a.mtx", "--n", "256", "-b", "opencl", "--tune", "model", "--json",
             "r.json"});
  const json product = json::parse(read("r.json")).at("results").at(0);
  reduce("bench", {"--rows", "50", "--cols", "100,100", "--op", "error-norm", "--dtype", "f32",
                   "--tune", "model", "--json", "r.json", "--resume"});
  const json report = json::parse(read("r.json"));
  const json& results = report.at("results");
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0].at("case"), "50x100-error-norm");
  EXPECT_EQ(results[0].at("status"), "ok");
  EXPECT_EQ(results[0].at("cols"), 100);
  EXPECT_NEAR(results[0].at("floor_us").get<double>(),
              4 * (2 * 50 * 100 + 50) / (1e3 * report.at("copy_gb_s").get<double>()), 1e-6);
  EXPECT_EQ(results[1], product);
}

TEST_F(ReduceCommand, ExplainsListedCasesAndFillsInAnOpenSize) {
  write("cases.json", R"([{"cols": 1024, "dtype": "f64", "all": true}])");
  const json result =
      json::parse(reduce("explain", {"--cases", "cases.json", "--dtype", "bf16", "--json", "-"}))
          .at("results")
          .at(0);
  EXPECT_EQ(result.at("dtype"), "bf16");
  EXPECT_THAT(result.at("case"), testing::AnyOf("8192x1024-sum-all", "262144x1024-sum-all"));
  EXPECT_TRUE(result.at("trials").at(0).contains("local_bytes"));
}

TEST_F(ReduceCommand, GeneratesSource) {
  const Reply reply = kiln({"gen", "reduce", "--rows", "9", "--cols", "33", "--op",
                            "sum-squares,dot", "-b", "opencl", "-o", "out"});
  EXPECT_EQ(reply.status, 0) << reply.err;
  ASSERT_THAT(reply.out, testing::StartsWith("out/9x33-sum-squares."));
  EXPECT_THAT(reply.out, HasSubstr("\nout/9x33-dot."));
  const json kernel = json::parse(read(reply.out.substr(0, reply.out.find(".cl\n")) + ".json"));
  EXPECT_EQ(kernel.at("op"), "reduce");
  EXPECT_THAT(read("out/" + kernel.at("source").get<std::string>()),
              HasSubstr(kernel.at("entries").at(0).get<std::string>()));
}

using BadReduction = CommandTest;

TEST_F(BadReduction, IsRefusedBeforeADeviceIsOpened) {
  write("big.txt", "1 2\n3 65520\n");
  expect_refusal({"run", "reduce", "big.txt", "--dtype", "f16"}, 2,
                 "big.txt: 65520, in row 2 and column 2, is outside the range of f16");
  expect_refusal({"run", "reduce", "a.mtx", "--op", "mean"}, 2, "'mean' is not one of sum, min");
  expect_refusal({"run", "reduce", "a.mtx", "--op", "dot"}, 2, "dot takes two files, not 1");
  expect_refusal({"run", "reduce", "a.mtx", "b.mtx", "--op", "dot"}, 2, "must be 2 x 3");
  expect_refusal({"run", "reduce", "a.mtx", "a.mtx", "--op", "error-norm"}, 2, "a positive --atol");
  expect_refusal({"run", "reduce", "a.mtx", "--rtol", "1"}, 2, "only for --op error-norm");
  expect_refusal({"bench", "reduce", "--rows", "4,0"}, 2, "--rows: '0' is not a whole number");
  expect_refusal({"gen", "reduce", "-b", "opencl", "-o", "out"}, 2, "--rows and --cols");
  write("cases.json", R"([{"rows": 1}, {"op": "max"}])");
  expect_refusal({"tune", "reduce", "--cases", "cases.json"}, 2, "case 2: expected an object with");
}

}  // namespace
}  // namespace kiln::cli
