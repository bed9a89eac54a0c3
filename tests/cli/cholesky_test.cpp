#include <cmath>
#include <nlohmann/json.hpp>
#include <tuple>

#include "fixtures.hpp"

namespace kiln::cli {
namespace {

using nlohmann::json;
using testing::HasSubstr;

/// The folder also has spd.txt, which is L * L^T for L = [2 0 0; 1 4 0; -1 2 8].
class CholeskyCommand : public DeviceTest {
 protected:
  CholeskyCommand() { write("spd.txt", "4 2 -2\n2 17 7\n-2 7 69\n"); }

  Reply cholesky(const std::string& verb, std::vector<std::string> arguments) const {
    arguments.insert(arguments.begin(), {verb, "cholesky", "-b", "opencl"});
    return kiln(arguments);
  }

  const std::string factor_ = array(3, 3, "2 1 -1 0 4 2 0 0 8");
};

TEST_F(CholeskyCommand, PrintsLWithZerosAboveAndReadsOnlyTheLowerTriangle) {
  EXPECT_THAT(cholesky("run", {"spd.txt", "--dtype", "f32"}), testing::FieldsAre(0, factor_, ""));
  write("junk.txt", "4 nan 1e300\n2 17 0\n-2 7 69\n");
  write("nan.txt", "4 nan 0\n2 17 0\n-2 7 69\n");
  EXPECT_THAT(cholesky("run", {"nan.txt", "--dtype", "f32"}),
              testing::FieldsAre(0, factor_, HasSubstr("nan.txt is not symmetric")));
  EXPECT_THAT(cholesky("run", {"junk.txt", "--dtype", "f32"}),
              testing::FieldsAre(0, factor_, HasSubstr("junk.txt is not symmetric")));
}

TEST_F(CholeskyCommand, Solves) {
  write("b.txt", "2 4\n57 2\n219 -2\n");
  EXPECT_EQ(cholesky("run", {"spd.txt", "--rhs", "b.txt"}).out, array(3, 2, "1 2 3 1 0 0"));
  write("none.mtx", array(3, 0, ""));
  EXPECT_EQ(cholesky("run", {"spd.txt", "--rhs", "none.mtx"}).out, array(3, 0, ""));
}

TEST_F(CholeskyCommand, NamesThePivotThatFailsUnlessItIsClamped) {
  write("indefinite.txt", "4 2\n2 -1\n");
  write("nan.txt", "nan 0\n0 1\n");
  expect_refusal({"run", "cholesky", "indefinite.txt", "-b", "opencl", "-o", "l.mtx"}, 1,
                 "indefinite.txt is not positive definite in f64: pivot 2 of 2");
  expect_refusal({"run", "cholesky", "nan.txt", "-b", "opencl"}, 1, "pivot 1 of 2");
  EXPECT_EQ(cholesky("run", {"indefinite.txt", "--min-pivot", "0.25"}).out,
            array(2, 2, "2 1 0 0.5"));
}

TEST_F(CholeskyCommand, BenchesTheFactorAndTheSolves) {
  write("cases.json", R"([{"order": 6}, {"order": 6, "nrhs": 2}, {"order": 6, "solve": "lower"}])");
  const Reply reply = cholesky("bench", {"--cases", "cases.json", "--batch", "10", "--tune",
                                         "model", "--gemm-tflops", "1e-6", "--json", "-"});
  ASSERT_EQ(reply.status, 0) << reply.err;
  std::vector<std::tuple<std::string, int, long>> rows;
  const json results = json::parse(reply.out).at("results");
  for (const json& row : results) {
    EXPECT_EQ(row.at("status"), "ok");
    rows.emplace_back(row.at("case"), row.at("nrhs"),
                      std::lround(row.at("floor_us").get<double>()));
  }
  EXPECT_THAT(rows, testing::ElementsAre(std::tuple("6x10-factor", 0, 720),
                                         std::tuple("6x10-solve", 2, 720 + 1440),
                                         std::tuple("6x10-solve-lower", 1, 360)));
}

TEST_F(CholeskyCommand, GeneratesSource) {
  const Reply reply = cholesky("gen", {"--order", "16", "-o", "out"});
  EXPECT_EQ(reply.status, 0) << reply.err;
  ASSERT_THAT(reply.out, testing::StartsWith("out/16x262144-factor."));
  const json kernel = json::parse(read(reply.out.substr(0, reply.out.find(".cl\n")) + ".json"));
  EXPECT_EQ(kernel.at("order"), 16);
  EXPECT_THAT(read("out/" + kernel.at("source").get<std::string>()),
              HasSubstr(kernel.at("entries").at(0).get<std::string>()));
}

using BadCholesky = CommandTest;

TEST_F(BadCholesky, IsRefusedBeforeADeviceIsOpened) {
  write("empty.mtx", array(0, 0, ""));
  write("large.mtx", "%%MatrixMarket matrix coordinate real symmetric\n513 513 0\n");
  write("one.txt", "1\n");
  expect_refusal({"run", "cholesky", "a.mtx"}, 2, "a.mtx is 2 x 3, but A must be square");
  expect_refusal({"run", "cholesky", "empty.mtx"}, 2, "'0', but must be a whole number from 1");
  expect_refusal({"run", "cholesky", "large.mtx"}, 2, "from 1 to 512");
  expect_refusal({"run", "cholesky", "one.txt", "--rhs", "b.mtx"}, 2, "must be 1 x 2");
  expect_refusal({"run", "cholesky", "one.txt", "--dtype", "f16"}, 2, "not one of f64, f32");
  expect_refusal({"run", "cholesky", "one.txt", "--min-pivot", "0"}, 2, "not a positive number");
  expect_refusal({"bench", "cholesky", "--order", "513"}, 2, "from 1 to 512");
  expect_refusal({"gen", "cholesky", "-b", "opencl", "-o", "out"}, 2, "give --order");
}

}  // namespace
}  // namespace kiln::cli
