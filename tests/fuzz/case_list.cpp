// Any text is refused with a message that names the file, or is a list of cases whose values are
// all of the kind that was asked for.
#include "json/case_list.hpp"

#include <cmath>

#include "fuzz/target.hpp"

bool kiln::fuzz::case_list(const std::string& bytes) {
  using namespace cli;
  const std::filesystem::path file = write_input("cases.json", bytes);
  const auto count_cases = [&] {
    const auto cases = ListedCase::read_all(file, {"a", "all", "alpha", "dtype", "n"});
    for (const ListedCase& listed : cases) {
      for (const std::string& path : listed.paths("a")) require(path.starts_with('/'));
      listed.flag("all");
      require(std::isfinite(listed.value("alpha", finite_number()).value_or(0)));
      require(listed.value("dtype", dtype_among({DType::f64, DType::f32})) != DType::f16);
      const std::int64_t n = listed.value("n", whole_number(1, 1000)).value_or(1);
      require(n >= 1 && n <= 1000);
    }
    return cases.size();
  };
  const auto count = unless_refused(count_cases, file.string());
  require(count != 0U);
  return count.has_value();
}
