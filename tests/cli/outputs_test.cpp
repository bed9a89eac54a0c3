// An output replaces only a file of its own kind, and never one that the command reads.
#include <fcntl.h>
#include <unistd.h>

#include "fixtures.hpp"

namespace kiln::cli {
namespace {

class Outputs : public CommandTest {
 protected:
  using Words = std::vector<std::string>;

  Outputs() {
    environment_["KILN_PLUGIN_PATH"] = KILN_EXAMPLE_PLUGIN_FOLDER;
    write("a.txt", "1 2\n3 4\n");
    write("list.json", R"([{"a": "a.mtx"}])");
    write("notes", "What we measured\n");
  }

  static Words on_example(Words words) {
    words.insert(words.end(), {"-b", "example"});
    return words;
  }

  void expect_kept(const std::string& name, const Words& words, const std::string& cause) const {
    const std::string before = read(name);
    expect_refusal(words, 2, cause);
    EXPECT_EQ(read(name), before);
  }

  void save_results(const std::string& name) const {
    write(name, R"({"schema": 1, "results": [{"op": "matmul", "case": "a", "backend": "ptx",
                    "status": "ok", "time_us": 1}]})");
  }
};

TEST_F(Outputs, AForgottenNameCostsNoFile) {
  save_results("old.json");
  save_results("new.json");
  for (const std::string name : {"a.txt", "a.mtx", "list.json", "notes"}) {
    const std::string cause = "will not replace " + name;
    for (const char* verb : {"bench", "tune", "explain"}) {
      for (const char* flag : {"--json", "-o"})
        expect_kept(name, on_example({verb, "matmul", flag, name, "b.mtx"}), cause);
    }
    expect_kept(name, on_example({"bench", "matmul", "--html", name, "b.mtx"}), cause);
    for (const char* flag : {"--json", "--html", "-o"})
      expect_kept(name, {"bench", "launch", flag, name}, cause);
    expect_kept(name, {"backends", "-o", name}, cause);
    expect_kept(name, {"cache", "info", "--json", "-o", name}, cause);
  }
  for (const char* flag : {"-o", "--html"})
    expect_kept("old.json", {"report", flag, "old.json", "new.json"}, "will not replace old.json");
  expect_kept("a.txt", on_example({"run", "reduce", "-o", "a.txt", "b.mtx"}), "will not replace");
  std::filesystem::create_symlink("notes", path("link"));
  expect_kept("notes", {"backends", "-o", "link"}, "will not replace link");
}

TEST_F(Outputs, ResultsThatAnotherToolSavedAreStillResults) {
  write("r.json",
        "\xef\xbb\xbf"
        R"({"device": "d", "results": [{"backend": "ptx"}], "schema": 1})");
  output_of(on_example({"explain", "matmul", "a.mtx", "--json", "r.json"}));
  EXPECT_THAT(read("r.json"), testing::HasSubstr("example"));
}

TEST_F(Outputs, AnInputIsNotReplacedUnderAnyName) {
  write("x.mtx", array(2, 2, "1 2 3 4"));
  std::filesystem::create_symlink("x.mtx", path("soft.mtx"));
  std::filesystem::create_hard_link(path("x.mtx"), path("hard.mtx"));
  const std::string cause = "would replace the input";
  for (const char* name : {"x.mtx", "./x.mtx", "soft.mtx", "hard.mtx"}) {
    expect_kept("x.mtx", on_example({"run", "reduce", "x.mtx", "-o", name}), cause);
    expect_kept("x.mtx", on_example({"run", "reduce", name, "-o", "x.mtx"}), cause);
  }
  expect_kept(
      "x.mtx",
      on_example({"run", "matmul", "a.mtx", "b.mtx", "--beta", "1", "--c", "x.mtx", "-o", "x.mtx"}),
      cause);
  before_start_ = [] { dup2(open("x.mtx", O_RDONLY), STDIN_FILENO); };
  expect_kept("x.mtx", on_example({"run", "reduce", "-", "-o", "x.mtx"}), cause);
}

TEST_F(Outputs, GenReplacesOnlyWhatItWrote) {
  const Words gen =
      on_example({"gen", "matmul", "a.mtx", "--variant", "stream-c:lanes=1", "-o", "."});
  const std::string source = "a.stream-c.lanes-1.cpp", data = "a.stream-c.lanes-1.json";
  write(source, "// Mine\n");
  expect_kept(source, gen, "no launch data beside it");
  std::filesystem::rename(path(source), path(data));
  expect_kept(data, gen, "is not a kernel's launch data");
  std::filesystem::remove(path(data));

  EXPECT_EQ(output_of(gen), output_of(gen));
  std::filesystem::remove(path(source));
  std::filesystem::create_symlink("a.mtx", path(source));
  expect_kept("a.mtx", gen, "would replace the input a.mtx");
}

TEST_F(Outputs, EachCommandReplacesItsOwnOutputAndAnEmptyFile) {
  save_results("old.json");
  const auto planned = [](Words words) {
    words.insert(words.end(), {"-b", "example", "--tune", "model", "-o", "out"});
    return words;
  };
  for (const Words& words : std::vector<Words>{
           {"backends", "-o", "out"},
           {"backends", "--json", "-o", "out"},
           {"cache", "info", "-o", "out"},
           {"cache", "info", "--json", "-o", "out"},
           {"report", "old.json", "-o", "out", "--html", "page"},
           {"report", "old.json", "--baseline", "old.json", "-o", "out"},
           {"bench", "launch", "-b", "absent,example", "-o", "out", "--json", "results"},
           planned({"run", "reduce", "a.mtx"}),
           planned({"explain", "matmul", "a.mtx", "--json", "results"}),
           planned({"explain", "reduce", "--cols", "8", "--dtype", "bf16"}),
           planned({"explain", "cholesky", "--order", "2"}),
           planned(
               {"bench", "matmul", "a.mtx", "--n", "64", "--json", "results", "--html", "page"})}) {
    write("out", "");
    output_of(words);
    EXPECT_NE(read("out"), "");
    output_of(words);
  }
}

}  // namespace
}  // namespace kiln::cli
