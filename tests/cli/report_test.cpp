#include <nlohmann/json.hpp>

#include "fixtures.hpp"

namespace kiln::cli {
namespace {

using nlohmann::json;
using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

/// A result whose floor is 10 us, with `changes` made to it. A null removes a field.
json result(const std::string& name, double time_us, const json& changes = json::object()) {
  json row{{"op", "matmul"},      {"case", name},       {"dtype", "f64"},
           {"n", 1000},           {"backend", "ptx"},   {"status", "ok"},
           {"variant", "looped"}, {"time_us", time_us}, {"floor_us", 10}};
  row.merge_patch(changes);
  return row;
}

int count(const std::string& text, const std::string& part) {
  int found = 0;
  for (auto at = text.find(part); at != std::string::npos; at = text.find(part, at + 1)) ++found;
  return found;
}

class Report : public CommandTest {
 protected:
  void save(const std::string& name, const std::vector<json>& results,
            const std::string& device = "H100") const {
    const json run{{"schema", 1},
                   {"device", device},
                   {"copy_gb_s", 3000},
                   {"versions", {{"ptx", "driver of " + device}}},
                   {"results", results}};
    write(name, run.dump());
  }

  std::string page_of(const std::string& name) const {
    EXPECT_EQ(output_of({"report", name, "--html", "r.html"}), "");
    return read("r.html");
  }

  Reply gate(const std::string& percent) const {
    return kiln({"report", "new.json", "--baseline", "old.json", "--max-slowdown", percent});
  }
};

TEST_F(Report, ShowsScoresPeersAbsencesAndRowsWithNoFloor) {
  const json absent{{"backend", "hip"}, {"status", "unavailable"}, {"reason", "no libhip"}};
  save("r.json", {result("a", 10), result("b", 40), result("c", 1, {{"status", "wrong"}}),
                  result("a", 20, {{"backend", "cublas"}}),
                  result("b", 80, {{"backend", "cublas"}, {"part_of", "a+b"}}),
                  result("a", 0, absent), result("b", 0, absent),
                  result("bound", 2.5, {{"op", "launch"}, {"floor_us", nullptr}, {"n", nullptr}})});
  const std::string text = output_of({"report", "r.json"});
  EXPECT_THAT(text, ContainsRegex("b +f64 +1000 +ptx +ok +40.00 +10.00 +0.250 +looped\n"));
  EXPECT_THAT(text, ContainsRegex("c +f64 +1000 +ptx +wrong +looped\n"));
  EXPECT_THAT(text, ContainsRegex("b in a\\+b +f64 +1000 +cublas"));
  EXPECT_THAT(text, ContainsRegex("launch +bound +f64 +ptx +ok +2.50 +looped\n"));
  EXPECT_THAT(text, ContainsRegex("hip +2 +no libhip\n"));
  EXPECT_THAT(text, ContainsRegex("matmul +f64 +ptx +3 +2 +0.500 +0.250 +b\n"));
  EXPECT_THAT(text, ContainsRegex("matmul +f64 +cublas +1 +1 +0.500 +0.500 +a\n"));

  const std::string page = page_of("r.json");
  EXPECT_EQ(count(page, "no libhip"), 1);
  EXPECT_EQ(count(page, "<g class=\"case\">"), 3);
  EXPECT_EQ(count(page, "<path class=\"floor\""), 1);
  EXPECT_THAT(page, HasSubstr("<title>a on cublas: 20.00 us, score 0.500, looped</title>"));
  EXPECT_THAT(page, HasSubstr("<title>bound on ptx: 2.50 us, looped</title>"));
  EXPECT_THAT(page, HasSubstr("<td>driver of H100</td>"));
  EXPECT_THAT(page, Not(ContainsRegex("src=|href=|url\\(|@import|://")));
}

TEST_F(Report, OrdersCasesByWidthAndTellsRightHandSidesApart) {
  const auto solve = [](const std::string& name, int order, int nrhs) {
    return result(name, 20, {{"op", "cholesky"}, {"n", nullptr}, {"order", order}, {"nrhs", nrhs}});
  };
  save("r.json",
       {solve("159x8-solve", 159, 1), solve("16x8-solve", 16, 1), solve("16x8-solve", 16, 32)});
  const std::string page = page_of("r.json");
  EXPECT_THAT(page,
              ContainsRegex(">16x8-solve nrhs=1<.*>16x8-solve nrhs=32<.*>159x8-solve</text>"));
  EXPECT_THAT(output_of({"report", "r.json"}),
              ContainsRegex("16x8-solve +f64 +1 .*16x8-solve +f64 +32 .*159x8-solve +f64 +1 "));
}

TEST_F(Report, FitsTheScaleToScoresThatAreFarFromTheFloor) {
  save("r.json", {result("a", 250), result("b", 1000)});
  EXPECT_THAT(page_of("r.json"), AllOf(HasSubstr(">0.04</text>"), HasSubstr("off the scale"),
                                       Not(HasSubstr("<path class=\"floor\""))));
}

TEST_F(Report, NamesEveryCaseOfALargeRunInStrips) {
  std::vector<json> results;
  for (int n = 1; n <= 350; ++n) {
    for (const char* backend : {"ptx", "cuda", "hip", "opencl", "cublas"}) {
      results.push_back(result("a", 20, {{"n", n}, {"backend", backend}}));
    }
  }
  save("r.json", results);
  const std::string page = page_of("r.json");
  EXPECT_EQ(count(page, ">a n="), 350 + 350 * 5);  // The labels, and the marks' tips.
  EXPECT_EQ(count(page, "<path class=\"floor\""), 4);
}

TEST_F(Report, TellsRunsOfOneBackendApart) {
  save("x.json", {result("a", 10), result("a", 10, {{"backend", "cuda"}})});
  save("y.json", {result("a", 20)});
  EXPECT_THAT(output_of({"report", "x.json", "y.json"}),
              AllOf(ContainsRegex("ptx \\(x.json\\) +ok +10.00"), ContainsRegex("cuda +ok"),
                    ContainsRegex("ptx \\(y.json\\) +ok +20.00")));
}

TEST_F(Report, TextStaysText) {
  const std::string markup = "</script><img a=\"b\" c='d'>&lt;{}\x1b\xc3\xa9";
  const std::string shown =
      "&#60;/script&#62;&#60;img a=&#34;b&#34; c=&#39;d&#39;&#62;&#38;lt;{}\\x1b\xc3\xa9";
  json odd = result(markup, 10);
  for (const char* key : {"op", "dtype", "backend", "variant", "reason"}) odd[key] = markup;
  json broken = odd, absent = odd;
  broken["status"] = markup;
  absent["status"] = "unavailable";
  // A stray byte, an overlong '<', a surrogate, and a character cut short.
  const std::string file = "<img>\xff\xc0\xbc\xed\xa0\x80\xe2\x82";
  save(file, {odd, broken, absent}, markup);
  save("new.json", {broken});

  const std::string page = output_of({"report", "new.json", "--baseline", file, "--html", "-"});
  EXPECT_THAT(page, HasSubstr("<td>driver of " + shown + "</td>"));
  EXPECT_THAT(page, HasSubstr(">" + shown + "</text>"));
  EXPECT_THAT(page, HasSubstr("<h1>kiln: &#60;img&#62;\xef\xbf\xbd"));
  EXPECT_EQ(count(page, "<img"), 0);
  EXPECT_EQ(count(page, "</script>"), 1);
  EXPECT_NO_THROW(json(page).dump()) << "the page is not UTF-8";
  EXPECT_EQ(count(output_of({"report", file}), "\x1b"), 0);
}

TEST_F(Report, ABadFileIsOneErrorAndWritesNothing) {
  save("good.json", {result("a", 10)});
  const auto refuse = [&](const std::string& cause) {
    expect_refusal({"report", "good.json", "bad.json", "--html", "r.html", "-o", "r.txt"}, 2,
                   "bad.json: " + cause);
  };
  refuse("No such file");
  for (const auto& [text, cause] : std::map<std::string, std::string>{
           {"", "parse error"},
           {read("good.json").substr(0, 60), "parse error"},
           {"{\"device\": \"\xff\"}", "parse error"},
           {"[1]", "not a benchmark report"},
           {R"({"schema": 1, "results": {}})", "not a benchmark report"},
           {R"({"schema": 1.0, "results": [{}]})", "result 1: 'op' is missing"},
           {R"({"schema": 2})", "its schema is 2, but this kiln reads only 1"},
           {R"({"schema": 1, "results": [7]})", "result 1: 'op' is missing"}}) {
    write("bad.json", text);
    refuse(cause);
  }
  for (const auto& [changes, cause] : std::map<std::string, std::string>{
           {R"({"time_us": "1"})", "'time_us' must be a number"},
           {R"({"time_us": 0})", "'time_us' is 0"},
           {R"({"time_us": null})", "it is 'ok' but has no 'time_us'"},
           {R"({"case": 3})", "'case' must be text"}}) {
    save("bad.json", {result("a", 10), result("b", 10, json::parse(changes))});
    refuse("result 2: " + cause);
  }
}

TEST_F(Report, RefusesOptionsThatCannotWork) {
  save("r.json", {result("a", 10)});
  expect_refusal({"report", "r.json", "-o", "./r.json"}, 2, "would replace the input");
  expect_refusal({"report", "r.json", "--html", "x", "-o", "x"}, 2, "named twice");
  expect_refusal({"report", "r.json", "--html", "x", "-o", "no/x"}, 2, "cannot write");
  expect_refusal({"report", "r.json", "--max-slowdown", "5"}, 2, "--baseline");
  expect_refusal({"report", "r.json", "--baseline", "", "--max-slowdown", "5"}, 2, "is not a name");
  expect_refusal({"report", "r.json", "--baseline", "r.json", "--max-slowdown", "nan"}, 2, "nan");
  expect_refusal({"report", "r.json", "r.json", "--baseline", "r.json"}, 2, "one file");
  expect_refusal({"bench", "matmul", "--json", "-", "--html", "-"}, 2, "named twice");
  expect_refusal({"bench", "matmul", "--json", "x", "--html", "no/x"}, 2, "cannot write");
}

TEST_F(Report, FailsOnlyBeyondTheThreshold) {
  const json small{{"n", 5}};
  save("old.json", {result("a", 100), result("a", 11, small), result("gone", 1)});
  save("new.json", {result("a", 10, small), result("a", 110, {{"variant", "panel"}})});
  EXPECT_THAT(output_of({"report", "new.json", "--baseline", "old.json"}),
              ContainsRegex("100.00 +110.00 +\\+10.0% +looped -> panel\n.*-9.1%.*gone.*not run\n"));
  EXPECT_EQ(gate("10").status, 0);

  const Reply reply = gate("9.9");
  EXPECT_EQ(reply.status, 1);
  EXPECT_THAT(reply.out, ContainsRegex("panel +regression\n"));
  EXPECT_THAT(reply.err, HasSubstr("1 over 9.9% slower, 0 no longer ok, 1 not run"));
}

TEST_F(Report, ACaseThatBreaksIsARegression) {
  save("old.json", {result("a", 100)});
  for (const std::string status : {"wrong", "failed", "unsupported", "unavailable"}) {
    save("new.json", {result("a", 1, {{"status", status}, {"n", nullptr}})});
    const Reply reply = gate("1000");
    EXPECT_EQ(reply.status, 1);
    EXPECT_THAT(reply.out, HasSubstr("now " + status));
  }
}

TEST_F(Report, RunsWithNothingInCommonDoNotPass) {
  save("old.json", {result("a", 100)});
  save("new.json", {result("a", 1, {{"dtype", "f32"}}), result("a", 1, {{"backend", "cuda"}})});
  expect_refusal({"report", "new.json", "--baseline", "old.json", "--html", "r.html"}, 2,
                 "none of the results");
}

}  // namespace
}  // namespace kiln::cli
