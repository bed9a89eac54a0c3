// The tuning store's format, and what it survives.
#include <sys/stat.h>

#include <future>
#include <locale>

#include "api/recorded_plan_test.hpp"

namespace kiln::test {
namespace {

namespace fs = std::filesystem;
using Origin = Explanation::Origin;
using testing::HasSubstr;

class Store : public RecordedPlanTest {
 protected:
  // The two hashes were computed from the manual's description, in Python.
  const fs::path record_ = cache_.path() / "tuning" / "5b69254d-5eef-5bf5-b03c-009827bc70ca.yaml";
  const std::string text_ = R"(version: 1
key:
  alignment: 128
  architecture: sm_90
  backend: recorder
  beta: 0
  columns: 1024
  device: Recorder
  dtype: f64
  operation: matmul
  operator: 53f3c0b98a52fd45
variants: ["with-workspace:default"]
)";

  void expect_tuning_to_mend_it() const {
    EXPECT_EQ(origin(Tune::cached), Origin::tuned);
    EXPECT_EQ(read_text(record_), text_);
  }
};

TEST_F(Store, HasTheSameNamesAndTextInAnyLocale) {
  struct German : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    char do_thousands_sep() const override { return '.'; }
    std::string do_grouping() const override { return "\3"; }
  };
  for (const std::locale& locale :
       {std::locale(std::locale::classic(), new German), std::locale::classic()}) {
    std::locale::global(locale);
    clear_tuning_records();
    plan(Tune::fresh);
    EXPECT_EQ(read_text(record_), text_);
    EXPECT_EQ(origin(Tune::stored), Origin::stored);
  }
}

// A loop of links stands for any failure to read, which permissions cannot cause for root.
TEST_F(Store, ARecordThatCannotBeReadIsNotReplaced) {
  fs::create_directory(record_.parent_path());
  fs::create_symlink(record_, record_);
  EXPECT_THAT(said_during([&] { plan(Tune::fresh); }), HasSubstr("cannot be read: Too many"));
  EXPECT_TRUE(fs::is_symlink(record_));
}

TEST_F(Store, ARecordThatIsCutAnywhereIsDamaged) {
  for (std::size_t size = 0; size < text_.size() - 1; ++size) {
    cache_.write(record_, text_.substr(0, size));
    said_during([&] { EXPECT_EQ(origin(Tune::stored), Origin::model) << size; });
  }
  expect_tuning_to_mend_it();
}

TEST_F(Store, GarbageGivesAWarningAndIsReplaced) {
  cache_.write(record_, "");
  EXPECT_THAT(said_during([&] { plan(Tune::stored); }),
              HasSubstr("ignoring the damaged tuning record " + record_.string()));
  for (const std::string& garbage : std::vector<std::string>{
           std::string(4096, '\0'), std::string(4096, '\xff'), std::string(4096, '['), "words",
           "version: one", "version: 1\nvariants: {a: b}", "version: 1\nvariants: [[]]"}) {
    cache_.write(record_, garbage);
    expect_tuning_to_mend_it();
  }
}

TEST_F(Store, AnEmptyFolderOrAPipeInARecordsPlaceIsReplaced) {
  fs::create_directories(record_);
  expect_tuning_to_mend_it();
  fs::remove(record_);
  ASSERT_EQ(mkfifo(record_.c_str(), S_IRWXU), 0);
  expect_tuning_to_mend_it();
}

TEST_F(Store, AFolderWithFilesInARecordsPlaceIsKept) {
  cache_.write(record_ / "notes", "mine");
  EXPECT_THAT(said_during([&] { plan(Tune::cached); }),
              HasSubstr("remove the folder of that name"));
  clear_tuning_records();
  EXPECT_EQ(read_text(record_ / "notes"), "mine");
}

TEST_F(Store, ANewerRecordOutlastsTuningEvictionAndClearing) {
  const ScopedVariable limit("KILN_CACHE_LIMIT_MB", "0");
  std::string said;
  for (const char* newer : {"version: 2\nvariants: [looped:default]", "{version: 2}",
                            "version: 1.1", "# Note\nversion: 99999999999\n}not YAML{"}) {
    cache_.write(record_, newer);
    said += said_during([&] {
      EXPECT_EQ(origin(Tune::cached), Origin::tuned);
      clear_binaries();
      clear_tuning_records();
    });
    EXPECT_EQ(read_text(record_), newer);
    EXPECT_EQ(cache_info().tuning_records, 0);
  }
  EXPECT_THAT(said, HasSubstr("is from a newer kiln"));
  EXPECT_THAT(said, HasSubstr("kept 1 tuning record(s) of a newer kiln"));
}

TEST_F(Store, EvictionTakesNoRecord) {
  const ScopedVariable limit("KILN_CACHE_LIMIT_MB", "0");
  plan(Tune::fresh);
  EXPECT_EQ(origin(Tune::stored), Origin::stored);
  EXPECT_EQ(cache_info().binaries, 0);
}

TEST_F(Store, TunersOfOneKeyNeverShowAPartOfARecord) {
  plan(Tune::fresh);
  const auto tune_and_read = [&] {
    Machine machine;
    const Device own = adopt("recorder", &machine);
    for (int i = 0; i < 10; ++i) {
      own.plan(matmul_, {.tune = Tune::fresh});
      EXPECT_EQ(read_text(record_), text_);
    }
  };
  const auto race = [&] {
    std::vector<std::future<void>> tuners(8);
    for (auto& tuner : tuners) tuner = std::async(std::launch::async, tune_and_read);
    for (auto& tuner : tuners) tuner.get();
  };
  EXPECT_EQ(said_during(race), "");
  EXPECT_THAT(files_in("tuning"), testing::ElementsAre(record_));
}

}  // namespace
}  // namespace kiln::test
