// On tests/support/mix.kiln: v = [nu * w * u[1], u[0] + w].
#include <sys/resource.h>

#include <nlohmann/json.hpp>

#include "fixtures.hpp"
#include "kiln/element.hpp"
#include "matrix_files/matrix_file.hpp"

namespace kiln::cli {
namespace {

using Words = std::vector<std::string>;

template <class Fixture>
class WithMix : public Fixture {
 protected:
  WithMix() {
    this->write("mix.kiln", this->read(KILN_MIX_FUNCTION));
    save("u.npy", {2, 2, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12});
    save("w.npy", {2, 3}, {10, 20, 30, 40, 50, 60});
    save("index.npy", {2, 3}, {-1, 0, 1, 1, 2, 0});
    save("vectors.npy", {2, 4}, {1, 2, 3, 4, 5, 6, 7, 8});
  }

  void save(const std::string& name, const std::vector<std::int64_t>& shape,
            const std::vector<double>& values) const {
    this->write(name, format_matrix(HostArray<double>{{.values = values}, shape}, name));
  }

  void expect_array(const std::string& name, const std::vector<std::int64_t>& shape,
                    const std::vector<double>& values) const {
    const HostArray<double> found = read_array(this->path(name));
    EXPECT_EQ(found.shape, shape);
    EXPECT_EQ(found.values, values);
  }

  static Words run_mix(Words rest) {
    rest.insert(rest.begin(), {"run", "element", "mix.kiln", "-b", "opencl", "--scalar", "nu=2"});
    return rest;
  }

  /// Two results, of which one has no axis and the name of the argument.
  void save_pair() const {
    element::Tracer tracer("pair");
    const element::Field u = tracer.array("u", {3});
    tracer.result("twice", 2 * u);
    tracer.result("u", {}, {sum(u)});
    this->write("pair.kiln", tracer.finish().save());
  }
};

using ElementOnDevice = WithMix<DeviceTest>;
using ElementInput = WithMix<CommandTest>;

TEST_F(ElementOnDevice, ReadsAndWritesArraysOfAnyAxesInEitherOrder) {
  const std::vector<double> v{80, 200, 360, 11, 22, 33, 800, 1100, 1440, 47, 58, 69};
  output_of(run_mix({"u.npy", "w.npy", "-o", "v.npy"}));
  expect_array("v.npy", {2, 2, 3}, v);

  save("f.npy", {2, 2, 3}, {1, 7, 4, 10, 2, 8, 5, 11, 3, 9, 6, 12});
  std::string bytes = read("f.npy");
  write("f.npy", bytes.replace(bytes.find("False"), 5, "True "));
  output_of(run_mix({"f.npy", "w.npy", "-o", "from f.npy"}));
  expect_array("from f.npy", {2, 2, 3}, v);

  save("u.npy", {0, 2, 3}, {});
  save("w.npy", {0, 3}, {});
  output_of(run_mix({"u.npy", "w.npy", "-o", "v.npy"}));
  expect_array("v.npy", {0, 2, 3}, {});
}

TEST_F(ElementOnDevice, TextHasARowForEachElementAndOneRowIsShared) {
  write("u.txt", "1 2 3 4 5 6\n7 8 9 10 11 12\n");
  write("w.txt", "10 20 30\n");
  EXPECT_EQ(output_of(run_mix({"u.txt", "w.txt", "--dtype", "f32"})),
            array(2, 6, "80 200 200 440 360 720 11 17 22 28 33 39"));
}

TEST_F(ElementOnDevice, GathersAndSumsThroughAnIndex) {
  const auto run = [&](Words more) {
    more.insert(more.end(), {"vectors.npy", "w.npy", "--index", "u=index.npy", "--index",
                             "v=index.npy", "-o", "v.npy"});
    output_of(run_mix(more));
  };
  run({});
  expect_array("v.npy", {2, 4}, {800, 840, 700, 0, 82, 74, 53, 0});
  run({"--atomic", "--size", "v=3"});
  expect_array("v.npy", {2, 3}, {800, 840, 700, 82, 74, 53});
}

TEST_F(ElementOnDevice, WritesEachResult) {
  save_pair();
  output_of({"run", "element", "pair.kiln", "w.npy", "-b", "opencl", "-o", "twice,.mtx", "-o",
             "sum.npy"});
  EXPECT_EQ(read("twice,.mtx"), array(2, 3, "20 80 40 100 60 120"));
  expect_array("sum.npy", {2}, {60, 150});
}

TEST_F(ElementOnDevice, ExplainsTheScheduleAndTheFloor) {
  const Words explain{"explain", "element", "mix.kiln", "-b", "opencl", "--n", "100", "-o", "text"};
  output_of(explain);
  for (const char* part : {"Passes: none", "Stage 1", "shared memory", "9 flops and 120 bytes",
                           "to copy the 12000 bytes of 100 elements"}) {
    EXPECT_THAT(read("text"), testing::HasSubstr(part));
  }
  output_of(explain);  // It knows its own text, and replaces it.
}

TEST_F(ElementOnDevice, BenchGivesResultsThatReportReads) {
  write("lists/cases.json", R"([{"function": "../mix.kiln", "n": 50, "layout": "interleaved"},
    {"function": "../mix.kiln", "index": ["u=../index.npy", "r0=../index.npy"]}])");
  output_of({"bench", "element", "--cases", "lists/cases.json", "-b", "opencl", "--tune", "model",
             "--json", "r.json"});
  const auto results = nlohmann::json::parse(read("r.json")).at("results");
  ASSERT_EQ(results.size(), 2);
  EXPECT_EQ(results[0]["case"], "mix-interleaved");
  EXPECT_EQ(results[0]["n"], 50);
  EXPECT_EQ(results[1]["layouts"], "restricted packed restricted");
  EXPECT_EQ(results[1]["n"], 2);
  for (const auto& result : results) {
    EXPECT_EQ(result["status"], "ok");
    EXPECT_EQ(result["flops"], 9);
    EXPECT_GT(result["floor_us"], 0);
  }
  EXPECT_THAT(output_of({"report", "r.json"}), testing::HasSubstr("mix-interleaved"));
}

TEST_F(ElementInput, GenWritesAKernelForTheLayouts) {
  if (output_of({"backends"}).find("opencl") == std::string::npos) GTEST_SKIP() << "needs opencl";
  const std::string stem = "out/mix-blocked32-shared-blocked32.element.threads-64";
  EXPECT_EQ(output_of({"gen", "element", "mix.kiln", "-b", "opencl", "--layout",
                       "blocked:32,w=shared", "--variant", "element:threads=64", "-o", "out"}),
            stem + ".cl\n");
  EXPECT_EQ(nlohmann::json::parse(read(stem + ".json"))["layouts"], "blocked:32 shared blocked:32");
}

TEST_F(ElementInput, FilesThatDoNotSuitTheFunctionAreRefused) {
  const auto refused = [&](const Words& rest, const std::string& cause) {
    expect_refusal(run_mix(rest), 2, cause);
  };
  refused({"u.npy"}, "each of its arrays ('u', 'w'), but was given 1");
  refused({"w.npy", "w.npy"}, "w.npy has the shape (2, 3), but 'u' must have (elements, 2, 3)");
  refused({"u.npy", "b.mtx"}, "b.mtx is 3 x 2, but 'w' must have a row for each element, of 3");
  refused({"u.npy", "w.npy", "--n", "5"}, "u.npy has 2 elements, but --n gives 5");
  save("three.npy", {3, 3}, std::vector<double>(9));
  refused({"u.npy", "three.npy"}, "three.npy has 3 elements, but u.npy has 2");
  save("short.npy", {2, 2}, {1, 2, 3, 4});
  refused({"short.npy", "w.npy", "--index", "u=index.npy"},
          "index.npy: the index of point 1 of element 1 is 2, but must be below the size, 2");
  save("half.npy", {1, 3}, {0, 0.5, 1});
  refused({"u.npy", "w.npy", "--index", "v=half.npy"}, "is 0.5, but must be a whole number");
  refused({"u.npy", "w.npy", "--index", "x=index.npy"}, "'x' is not among those it can name");
  refused({"u.npy", "w.npy", "--size", "v=9"}, "--size is only for a result with an --index");
  refused({"u.npy", "w.npy", "--scalar", "a1=3"}, "--scalar is given twice");
  expect_refusal({"run", "element", "mix.kiln", "u.npy", "w.npy"}, 2, "'nu' has no value");
}

TEST_F(ElementInput, EachResultNeedsAnOutputThatIsNoInput) {
  expect_refusal(run_mix({"u.npy", "w.npy", "-o", "w.npy"}), 2, "would replace the input");
  expect_refusal(run_mix({"u.npy", "w.npy", "--index", "v=index.npy", "-o", "index.npy"}), 2,
                 "would replace the input");
  expect_refusal(run_mix({"u.npy", "w.npy", "-o", "mix.kiln"}), 2, "will not replace mix.kiln");
  save_pair();
  expect_refusal({"run", "element", "pair.kiln", "w.npy"}, 2, "has 2 results; give -o once");
  expect_refusal({"run", "element", "pair.kiln", "w.npy", "-o", "x", "-o", "x"}, 2, "named twice");
  expect_refusal({"explain", "element", "pair.kiln", "--layout", "u=strided"}, 2,
                 "more than one 'u'; give a label, such as a0");
}

TEST_F(ElementInput, ADamagedOrHugeFunctionIsRefusedInLittleMemory) {
  before_start_ = [] { set_limit(RLIMIT_AS, 1 << 28); };
  const std::string sound = read("mix.kiln");
  const auto refused = [&](const std::string& text, std::size_t size, const std::string& cause) {
    std::filesystem::resize_file(write("f.kiln", text), std::max(size, text.size()));
    expect_refusal({"explain", "element", "f.kiln"}, 2, "f.kiln: " + cause);
  };
  refused(sound.substr(0, sound.find("f2 3")), 0, "line 9 of the saved function: it is cut short");
  refused(std::string(sound).replace(sound.find("0:3"), 3, "0:2000000000"), 0, "line 8 ");
  refused(std::string(sound).replace(sound.find("2 3"), 3, "90000 90000"), 0, "line 4 ");
  refused(sound, std::size_t{1} << 32, "it has 4294967296 bytes, but the limit");
  refused(read("u.npy"), 1 << 29, "line 1 of the saved function: it does not start with");
}

}  // namespace
}  // namespace kiln::cli
