#include <nlohmann/json.hpp>

#include "fixtures.hpp"

namespace kiln::cli {
namespace {

using nlohmann::json;
using testing::HasSubstr;

class TuneMatmul : public DeviceTest {
 protected:
  /// The results of `tune` or `explain` for a.mtx.
  json plan(const std::string& verb, std::vector<std::string> arguments = {}) const {
    arguments.insert(arguments.begin(),
                     {verb, "matmul", "a.mtx", "-b", "opencl", "--n", "1000", "--json", "-"});
    return json::parse(output_of(arguments)).at("results");
  }

  json cache() const { return json::parse(output_of({"cache", "info", "--json"})); }
};

TEST_F(TuneMatmul, TheChoiceIsRememberedUntilTheRecordsAreCleared) {
  EXPECT_EQ(plan("explain").at(0).at("origin"), "model");

  const json tuned = plan("tune").at(0);
  EXPECT_EQ(tuned.at("origin"), "tuned");
  std::map<std::string, int> outcomes;
  for (const json& trial : tuned.at("trials")) {
    ++outcomes[trial.at("outcome")];
    if (trial.at("outcome") != "chosen") continue;
    EXPECT_EQ(trial.at("variant"), tuned.at("variant"));
    EXPECT_GT(trial.at("time_us").get<double>(), 0);
  }
  EXPECT_EQ(outcomes["chosen"], 1);
  EXPECT_GT(outcomes["slower"], 0);
  EXPECT_GT(cache().at("binaries").get<int>(), 0);

  output_of({"cache", "clear"});
  EXPECT_EQ(cache().at("binaries"), 0);
  EXPECT_THAT(output_of({"cache", "info"}), HasSubstr("tuning records  1\n"));
  const json stored = plan("explain").at(0);
  EXPECT_EQ(stored.at("origin"), "stored");
  EXPECT_EQ(stored.at("variant"), tuned.at("variant"));

  output_of({"cache", "clear", "--all"});
  EXPECT_EQ(cache().at("tuning_records"), 0);
}

TEST_F(TuneMatmul, ExplainsForPeopleAndForScriptsAtOnce) {
  const std::string text = output_of({"explain", "matmul", "a.mtx", "-b", "opencl", "--beta", "0.5",
                                      "--alignment", "8", "--json", "r.json"});
  const json result = json::parse(read("r.json")).at("results").at(0);
  EXPECT_EQ(result.at("alignment"), 8);
  EXPECT_THAT(text, HasSubstr("a: 2 x 3, 3 non-zeros, f64, alpha 1, beta 0.5\n"));
  EXPECT_THAT(text, HasSubstr(result.at("variant").get<std::string>()));
}

TEST_F(TuneMatmul, EachLayoutHasARecordOfItsOwn) {
  EXPECT_EQ(plan("tune", {"--layout", "packed", "--beta", "1"}).at(0).at("arrays"), "packed");
  EXPECT_EQ(plan("explain", {"--layout", "packed", "--beta", "1"}).at(0).at("origin"), "stored");
  const json matrices = plan("explain", {"--beta", "1"}).at(0);
  EXPECT_EQ(matrices.at("origin"), "model");
  EXPECT_FALSE(matrices.contains("arrays"));
}

TEST_F(TuneMatmul, ACaseMayBeAKroneckerProduct) {
  write("kron.json", R"([{"a": ["a.mtx", "a.mtx"], "kron": true, "layout": "packed"}])");
  const json result = plan("explain", {"--cases", "kron.json"}).at(1);
  EXPECT_EQ(result.at("case"), "a*a");
  EXPECT_EQ(result.at("m"), 4);
  EXPECT_EQ(result.at("k"), 9);
  EXPECT_THAT(result.at("variant").get<std::string>(), HasSubstr("element"));
}

TEST_F(TuneMatmul, OneWrongCandidateFailsTheRunThoughAnotherIsChosen) {
  if (!run_only_the_first_block()) GTEST_SKIP() << "needs PoCL";
  write("configs/opencl/default.yaml",
        "matmul: [{family: stream-c, parameters: {lanes: [32, 128]}}]");
  environment_["KILN_CONFIG_PATH"] = path("configs");
  const Reply reply =
      kiln({"tune", "matmul", "a.mtx", "-b", "opencl", "--n", "100", "--json", "r.json"});
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.err, HasSubstr("a: wrong: stream-c:lanes=32"));
  const json result = json::parse(read("r.json")).at("results").at(0);
  EXPECT_EQ(result.at("status"), "wrong");
  EXPECT_EQ(result.at("variant"), "stream-c:lanes=128");
}

TEST_F(TuneMatmul, BackendsListsTheDeviceThatPlansRunOn) {
  const json report = json::parse(output_of({"backends", "--json"}));
  std::map<std::string, json> backends;
  for (const json& backend : report.at("backends")) {
    EXPECT_EQ(backend.at("available"), backend.at("reason").is_null());
    backends[backend.at("name")] = backend;
  }
  EXPECT_EQ(backends.at("opencl").at("devices").at(0).at("name"),
            plan("explain").at(0).at("device"));
}

}  // namespace
}  // namespace kiln::cli
