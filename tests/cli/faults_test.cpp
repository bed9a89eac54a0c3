// What the command survives: interrupts, and disks that fail it.
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <nlohmann/json.hpp>

#include "fixtures.hpp"
#include "support/disks.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;
using testing::ElementsAre;
using testing::HasSubstr;

/// On the example backend, which has no driver to get in the way, and runs `c++` from the PATH.
class Faults : public CommandTest {
 protected:
  Faults() {
    write("../configs/example/default.yaml",
          "matmul: [{family: stream-c, parameters: {lanes: 1}}]");
    environment_["KILN_CONFIG_PATH"] = path("../configs");
    environment_["KILN_PLUGIN_PATH"] = KILN_EXAMPLE_PLUGIN_FOLDER;
    environment_["TMPDIR"] = path("..");
  }

  static Words matmul(const std::string& verb, const Words& more) {
    Words words{verb, "matmul", "a.mtx", "-b", "example"};
    if (verb == "run") words.emplace_back("b.mtx");
    if (verb == "tune" || verb == "explain" || verb == "bench") words.emplace_back("--n=64");
    words.insert(words.end(), more.begin(), more.end());
    return words;
  }

  /// A command for each way to write a file, and for each an old file to replace.
  std::vector<Words> writers_of(const std::string& stem) const {
    output_of(matmul("bench", {"--json", "../saved.json"}));
    const std::string matrix = stem + ".mtx", json = stem + ".json", text = stem + ".txt",
                      page = stem + ".html";
    write(matrix, old_matrix_);
    write(json, old_results_);
    write(text, "Results\n");
    write(page, "<!DOCTYPE html><title>kiln: old</title>");
    return {matmul("run", {"-o", matrix}),     matmul("tune", {"--json", json}),
            matmul("explain", {"-o", text}),   matmul("bench", {"--json", json}),
            matmul("bench", {"--html", page}), {"report", "../saved.json", "--html", page}};
  }

  /// Expects a failure that changes no file.
  void expect_failure(const Words& command, int status, const std::string& cause) const {
    SCOPED_TRACE(testing::PrintToString(command));
    const auto snapshot = [&] {
      std::map<std::string, std::string> all;
      for (const std::string& name : files()) all[name] = read(name);
      return all;
    };
    const auto before = snapshot();
    const Reply reply = kiln(command);
    EXPECT_EQ(reply.status, status);
    EXPECT_THAT(reply.err, HasSubstr(cause));
    EXPECT_TRUE(snapshot() == before) << testing::PrintToString(files());
  }

  const std::string product_ = array(2, 2, "7 15 10 18");
  const std::string old_matrix_ = array(1, 1, "0");
  const std::string old_results_ = R"({"schema": 1, "results": []})";
};

class Interrupt : public Faults {
 protected:
  /// From now on, the command gets `signal` as soon as it needs a kernel that is not in the cache.
  void send_on_compile(int signal) {
    const std::string script = "#!/bin/sh\nkill -" + std::to_string(signal) + " $PPID\n";
    fs::permissions(write("../bin/c++", script), fs::perms::owner_all);
    environment_["PATH"] = path("../bin");
  }

  /// From now on, Linux sends it `signal` from within its first call that causes `event` in the
  /// test's folder. False if it cannot.
  bool send_on(int event, int signal) {
    const auto watch = [=, folder = path("")] {
      const int file = ::open(folder.c_str(), O_RDONLY);
      return std::pair(file,
                       fcntl(file, F_SETSIG, signal) == 0 && fcntl(file, F_NOTIFY, event) == 0);
    };
    before_start_ = watch;
    const auto [file, works] = watch();
    close(file);
    return works;
  }
};

TEST_F(Interrupt, KeepsTheRecordsAndResultsOfTheCasesThatFinished) {
  output_of(matmul("gen", {"--compile", "-o", "../kernels"}));
  write("tuned.json", old_results_);
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    send_on_compile(signal);
    fs::remove_all(path("../cache/tuning"));
    expect_failure(matmul("tune", {"b.mtx", "--json", "tuned.json", "-o", "new.txt"}), 128 + signal,
                   "");
    EXPECT_THAT(output_of(matmul("explain", {})), HasSubstr("(stored)"));

    fs::remove(path("timed.json"));
    EXPECT_EQ(kiln(matmul("bench", {"b.mtx", "--json", "timed.json"})).status, 128 + signal);
    const auto results = nlohmann::json::parse(read("timed.json")).at("results");
    ASSERT_EQ(results.size(), 1);
    EXPECT_EQ(results[0].at("status"), "ok");
    EXPECT_THAT(files(), ElementsAre("a.mtx", "b.mtx", "timed.json", "tuned.json"));
  }
}

TEST_F(Interrupt, BeforeTheEndLeavesOlderRecordsAndFilesAsTheyWere) {
  output_of(matmul("tune", {}));
  const fs::path record = *fs::directory_iterator(path("../cache/tuning"));
  const std::string text = read(record);
  output_of({"cache", "clear"});
  output_of(matmul("gen", {"--compile", "-o", "../kernels"}));
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    send_on_compile(signal);
    // Its first case is in the cache, and its second is not.
    expect_failure(matmul("gen", {"b.mtx", "--compile", "-o", "new/kernels"}), 128 + signal, "");
  }
  output_of({"cache", "clear"});
  write("c.mtx", old_matrix_);
  for (const int signal : {SIGINT, SIGTERM, SIGKILL}) {
    send_on_compile(signal);
    expect_failure(matmul("tune", {}), 128 + signal, "");
    expect_failure(matmul("run", {"-o", "c.mtx"}), 128 + signal, "");
    EXPECT_EQ(read(record), text);
  }
}

TEST_F(Interrupt, WaitsWhileFilesArePutInPlace) {
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    write("c.mtx", old_matrix_);
    if (!send_on(DN_CREATE, signal)) GTEST_SKIP() << "this system has no F_NOTIFY";
    EXPECT_EQ(kiln(matmul("run", {"-o", "c.mtx"})).status, 128 + signal);
    EXPECT_EQ(read("c.mtx"), product_);

    EXPECT_EQ(kiln(matmul("gen", {"-o", "k"})).status, 128 + signal);
    EXPECT_THAT(files(), ElementsAre("a.mtx", "b.mtx", "c.mtx", "k", "k/a.stream-c.lanes-1.cpp",
                                     "k/a.stream-c.lanes-1.json"));
    fs::remove_all(path("k"));
  }
}

TEST_F(Interrupt, ThatKillsInTheMiddleOfAWriteLeavesNothing) {
  write("c.mtx", old_matrix_);
  if (!test::has_unnamed_files(path("")) || !send_on(DN_MODIFY, SIGKILL))
    GTEST_SKIP() << "this system has no O_TMPFILE or no F_NOTIFY";
  expect_failure(matmul("run", {"-o", "c.mtx"}), 128 + SIGKILL, "");
}

TEST_F(Faults, AFullOrReadOnlyDiskKeepsEveryOldFile) {
  fs::create_directory(path("disk"));
  const test::SmallDisk disk(path("disk"));
  if (!disk.is_mounted()) GTEST_SKIP() << test::SmallDisk::why_not;
  std::vector<Words> writers = writers_of("disk/old");
  writers.push_back(matmul("gen", {"-o", "disk/new/kernels"}));
  writers.push_back(matmul("gen", {"-o", "disk"}));

  disk.fill(getpagesize());  // Room for the first of gen's files alone.
  expect_failure(writers.back(), 1, "No space left on device");
  write("disk/last-page", "x");
  for (const Words& writer : writers) expect_failure(writer, 1, "No space left on device");
  disk.make_read_only();
  for (const Words& writer : writers) expect_failure(writer, 2, "Read-only file system");
}

TEST_F(Faults, ALimitOnTheSizeOfFilesIsAnError) {
  write("wide.mtx", "%%MatrixMarket matrix coordinate real general\n3 100000 0\n");
  const Words command{"run", "matmul", "a.mtx", "wide.mtx", "-b", "example", "-o", "b.mtx"};
  before_start_ = [] { set_limit(RLIMIT_FSIZE, 200'000); };
  expect_failure(command, 1, "cannot write b.mtx: File too large");
}

TEST_F(Faults, StandardOutputThatCannotBeWrittenIsAFailure) {
  const std::vector<Words> commands{
      matmul("run", {}), matmul("explain", {}), {"cache", "info"}, {"--help"}};
  before_start_ = [] { dup2(::open("/dev/full", O_WRONLY), STDOUT_FILENO); };
  for (const Words& command : commands)
    expect_failure(command, 1, "standard output: No space left");
  before_start_ = [] { close(STDOUT_FILENO); };
  for (const Words& command : commands) expect_failure(command, 1, "standard output: Bad file");

  const auto lose_the_reader = [](void (*on_signal)(int)) {
    std::array<int, 2> ends{};
    if (pipe(ends.data()) == 0 && close(ends[0]) == 0) dup2(ends[1], STDOUT_FILENO);
    std::signal(SIGPIPE, on_signal);
  };
  before_start_ = [=] { lose_the_reader(SIG_DFL); };
  expect_failure(matmul("run", {}), 128 + SIGPIPE, "");
  before_start_ = [=] { lose_the_reader(SIG_IGN); };
  expect_failure(matmul("run", {}), 1, "standard output: Broken pipe");
}

TEST_F(Faults, LinksPipesAndOpenDescriptorsAreWrittenThrough) {
  fs::create_symlink("not-yet.mtx", path("link"));
  output_of(matmul("run", {"-o", "link"}));
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(read("not-yet.mtx"), product_);

  ASSERT_EQ(mkfifo(path("pipe").c_str(), S_IRWXU), 0);
  const int reader = ::open(path("pipe").c_str(), O_RDONLY | O_NONBLOCK);
  output_of(matmul("run", {"-o", "pipe"}));
  std::string received(product_.size(), '\0');
  EXPECT_EQ(::read(reader, received.data(), received.size()), product_.size());
  close(reader);
  EXPECT_EQ(received, product_);

  before_start_ = [log = write("log", "old\n")] {
    dup2(::open(log.c_str(), O_WRONLY | O_APPEND), 9);
  };
  output_of(matmul("run", {"-o", "/dev/fd/9"}));
  EXPECT_EQ(read("log"), "old\n" + product_);
}

TEST_F(Faults, WhatIsNoFileIsNeverReplaced) {
  fs::create_symlink("loop", path("loop"));
  EXPECT_THAT(kiln(matmul("run", {"-o", "loop"})).err,
              HasSubstr("Too many levels of symbolic links"));

  ASSERT_EQ(mkfifo(path("a.stream-c.lanes-1.json").c_str(), S_IRWXU), 0);
  expect_refusal(matmul("gen", {"-o", "."}), 2, "which is a pipe or a device");
}

TEST_F(Faults, AMatrixMayComeFromStandardInput) {
  before_start_ = [] { dup2(::open("b.mtx", O_RDONLY), STDIN_FILENO); };
  EXPECT_EQ(output_of({"run", "matmul", "a.mtx", "-", "-b", "example"}), product_);
}

using PoclFaults = DeviceTest;

TEST_F(PoclFaults, AFullOrReadOnlyHomeLeavesTheDeviceWorking) {
  if (!is_on_pocl()) GTEST_SKIP() << "needs PoCL";
  fs::create_directory(path("../home"));
  fs::create_directory(path("tmp"));
  environment_["POCL_CACHE_DIR"] = "";
  environment_["TMPDIR"] = path("tmp");
  const auto expect_product = [&](const fs::path& cache_home) {
    environment_["XDG_CACHE_HOME"] = cache_home;
    EXPECT_EQ(output_of({"run", "matmul", "a.mtx", "b.mtx", "-b", "opencl"}),
              array(2, 2, "7 15 10 18"));
    EXPECT_THAT(files(), ElementsAre("a.mtx", "b.mtx", "tmp"));
  };
  expect_product(path("a.mtx/no-folder"));

  const test::SmallDisk disk(path("../home"));
  if (!disk.is_mounted()) GTEST_SKIP() << test::SmallDisk::why_not;
  disk.fill();
  expect_product(path("../home"));
  disk.make_read_only();
  expect_product(path("../home"));
}

}  // namespace
}  // namespace kiln::cli
