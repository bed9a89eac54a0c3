#include "fixtures.hpp"

namespace kiln::cli {
namespace {

using testing::HasSubstr;

// Input is checked before a device is opened, so these tests need none.
using BadInput = CommandTest;
using Usage = CommandTest;

TEST_F(Usage, HelpAndVersionGoToStandardOutput) {
  EXPECT_THAT(output_of({"--help"}), HasSubstr("backends"));
  EXPECT_THAT(output_of({"--help"}), HasSubstr("Exit status"));
  EXPECT_THAT(output_of({"cache", "--help"}), testing::Not(HasSubstr("Exit status")));
  EXPECT_THAT(output_of({"bench", "matmul", "--help"}), HasSubstr("--resume"));
  EXPECT_THAT(output_of({"--version"}), testing::MatchesRegex("kiln [0-9.]+\n"));
}

TEST_F(Usage, AnIncompleteCommandListsWhatMayFollow) {
  expect_refusal({}, 2, "expected one of backends, run, gen");
  expect_refusal({"bnech", "matmul"}, 2, "after 'kiln', not 'bnech'");
  expect_refusal({"cache"}, 2, "expected one of info, clear after 'kiln cache'");
  expect_refusal({"run", "a.mtx", "b.mtx"}, 2, " after 'kiln run', not 'a.mtx'");
  expect_refusal({"tune", "matmul"}, 2, "name at least one operator");
}

TEST_F(BadInput, Options) {
  expect_refusal({"bench", "matmul", "--fast"}, 2, "--fast");
  expect_refusal({"bench", "launch", "--n", "5"}, 2, "did not expect '--n 5'");
  expect_refusal({"bench", "matmul", "--beta", "+-1"}, 2, "'+-1' is not a finite number");
  expect_refusal({"bench", "matmul", "--dtype", "f16"}, 2, "f16");
  expect_refusal({"bench", "matmul", "--n", "2147483648"}, 2, "from 0 to 2147483647");
  expect_refusal({"bench", "matmul", "--n", "-1"}, 2, "from 0 to 2147483647");
  expect_refusal({"bench", "matmul", "--beta", "nan"}, 2, "'nan' is not a finite number");
  expect_refusal({"bench", "matmul", "--beta", "0,5"}, 2, "'0,5' is not a finite number");
  expect_refusal({"bench", "matmul", "--alignment", "24"}, 2, "not a power of two");
  expect_refusal({"bench", "matmul", "--gemm-tflops", "0"}, 2, "not a positive number");
  expect_refusal({"bench", "matmul", "--gemm-tflops", "1,2,3"}, 2, "give one rate, or two");
  expect_refusal({"bench", "matmul", "--gemm-tflops", "1", "absent.mtx"}, 2, "cannot read absent");
  expect_refusal({"bench", "matmul", "--resume"}, 2, "--resume needs --json");
  expect_refusal({"run", "matmul", "a.mtx"}, 2, "a.mtx has no B");
  expect_refusal({"run", "matmul", "a.mtx", "b.mtx", "--beta", "1"}, 2, "--c must give");
}

TEST_F(BadInput, AValueThatIsLeftOut) {
  expect_refusal({"bench", "matmul", "a.mtx", "--json", "--resume"}, 2,
                 "--json: its value is missing before '--resume'");
  expect_refusal({"run", "matmul", "a.mtx", "b.mtx", "-o", "-b"}, 2, "--output: its value is");
  expect_refusal({"bench", "matmul", "--cases", ""}, 2, "--cases: '' is not a name");
  expect_refusal({"bench", "matmul", "--json", ""}, 2, "--json: '' is not a name");
}

TEST_F(BadInput, MismatchedShapes) {
  write("wide.mtx", array(3, 3, "1 2 3 4 5 6 7 8 9"));
  expect_refusal({"run", "matmul", "a.mtx", "a.mtx", "-o", "c.mtx"}, 2,
                 "a.mtx is 2 x 3, but the B of a.mtx (2 x 3) must be 3 x 3");
  expect_refusal({"run", "matmul", "a.mtx", "b.mtx", "a.mtx", "wide.mtx"}, 2, "must be 3 x 2");
  expect_refusal({"run", "matmul", "a.mtx", "b.mtx", "--beta", "1", "--c", "b.mtx"}, 2,
                 "b.mtx is 3 x 2, but C must be 2 x 2");
  expect_refusal({"bench", "matmul", "a.mtx", "b.mtx", "--sum", "--json", "r.json"}, 2,
                 "a.mtx has 2 rows and b.mtx has 3");
}

TEST_F(BadInput, Files) {
  write("bad.mtx", array(3, 1, "1 two 3"));
  write("huge.mtx", array(3, 1, "1 1e300 3"));
  expect_refusal({"run", "matmul", "a.mtx", "bad.mtx", "-o", "c.mtx"}, 2, "bad.mtx:4: 'two'");
  expect_refusal({"bench", "matmul", "a.mtx", "bad.mtx", "--json", "r.json"}, 2, "bad.mtx:4");
  expect_refusal({"run", "matmul", "a.mtx", "huge.mtx", "--dtype", "f32"}, 2, "range of f32");
  expect_refusal({"run", "matmul", "huge.mtx", "b.mtx", "--dtype", "f32"}, 2,
                 "huge.mtx: 1e+300, in row 2 and column 1, is outside the range of f32");
  expect_refusal({"run", "matmul", "a.mtx", "."}, 2, "cannot read .: Is a directory");
  expect_refusal({"run", "matmul", "a.mtx", "\x1b[2J"}, 2, "cannot read \\x1b[2J: No such file");
}

TEST_F(BadInput, PlacesThatCannotBeWritten) {
  expect_refusal({"run", "matmul", "a.mtx", "b.mtx", "-o", "."}, 2, "Is a directory");
  expect_refusal({"bench", "matmul", "--json", "absent/r.json"}, 2, "cannot write absent/r.json");
  expect_refusal({"tune", "matmul", "a.mtx", "--json", "a.mtx/r.json"}, 2, "Not a directory");
  expect_refusal({"explain", "matmul", "a.mtx", "--json", "r", "-o", "./r"}, 2, "named twice");
  expect_refusal({"bench", "launch", "--json", "r", "-o", "r"}, 2, "named twice");
  expect_refusal({"gen", "matmul", "a.mtx", "-b", "opencl", "-o", "-"}, 2, "give -o a folder");
}

TEST_F(BadInput, CaseLists) {
  const auto expect_bad_list = [&](const std::string& list, const std::string& cause) {
    write("cases.json", list);
    expect_refusal({"bench", "matmul", "--cases", "cases.json"}, 2, "cases.json: " + cause);
  };
  expect_bad_list("[\n{", "parse error at line 2");
  expect_bad_list(R"({"a": ["a.mtx"]})", "expected a list of cases");
  expect_bad_list(R"([{"a": "a.mtx"}, 3])", "case 2: expected an object");
  expect_bad_list(R"([{"a": []}])", "case 1: 'a' must be a path or a list of paths");
  expect_bad_list(R"([{"a": "a.mtx", "betta": 1}])", "case 1: 'betta' is not one of the keys");
  expect_bad_list(R"([{"a": "a.mtx", "beta": "1"}])", "case 1: 'beta' must be a finite number");
  expect_bad_list(R"([{"a": "a.mtx", "dtype": "f16"}])", "case 1: 'dtype' must be");
  expect_bad_list(R"([{"a": "a.mtx", "n": 2147483648}])", "case 1: 'n' must be a whole number");
  expect_bad_list(
      R"([{"a": "a.mtx", "n": 1e6}, {"a": "a.mtx", "n": 5.0}, {"a": "a.mtx", "n": 5.5}])",
      "case 3: 'n' must be a whole number");
}

TEST_F(BadInput, AReportThatCannotBeResumedIsLeftAlone) {
  const std::string newer = R"({"schema": 2, "copy_gb_s": 1, "results": []})";
  write("r.json", newer);
  expect_refusal({"bench", "matmul", "--json", "r.json", "--resume"}, 2, "not a benchmark report");
  EXPECT_EQ(read("r.json"), newer);
}

TEST_F(BadInput, Backends) {
  expect_refusal({"run", "matmul", "a.mtx", "b.mtx", "-b", "opencI", "-o", "c.mtx"}, 3, "opencI");
  expect_refusal({"bench", "matmul", "-b", "opencI", "--json", "r.json"}, 3, "opencI");
  expect_refusal({"gen", "matmul", "a.mtx", "-b", "opencI", "-o", "new/kernels"}, 3, "opencI");
  expect_refusal({"run", "matmul", "a.mtx", "b.mtx", "-b", "opencl:99"}, 3, "opencl");
}

}  // namespace
}  // namespace kiln::cli
