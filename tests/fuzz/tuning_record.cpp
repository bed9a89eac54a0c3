// No record is an error. A new choice goes ahead of those that it has, unless it is from a newer
// kiln: then it gives none and stays as it is.
#include "fuzz/target.hpp"
#include "support/environment.hpp"
#include "tuning/store.hpp"

bool kiln::fuzz::tuning_record(const std::string& bytes) {
  static const TuningKey key{{"operation", "matmul"}};
  static const std::string winner = "winner:rows=1";
  static const std::filesystem::path file = [] {
    remember_choice(key, winner);
    return tuning_records().files.at(0);
  }();

  write_input(file, bytes);
  std::vector<std::string> earlier = recall_choices(key);
  const bool had_choices = !earlier.empty();
  remember_choice(key, winner);
  const std::vector<std::string> now = recall_choices(key);
  if (now.empty()) {
    require(!had_choices && test::read_text(file) == bytes);
  } else {
    std::erase(earlier, winner);
    require(now.front() == winner && now.size() == earlier.size() + 1);
  }
  return had_choices;
}
