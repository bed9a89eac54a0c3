#include "fuzz/target.hpp"

#include <cstdint>
#include <cstdlib>
#include <map>

#include "fail.hpp"
#include "runtime/environment.hpp"
#include "suggest.hpp"
#include "support/environment.hpp"

namespace kiln::fuzz {
namespace {

const test::ScopedFolder& scratch() {
  static const test::ScopedFolder folder("KILN_CACHE_DIR");
  return folder;
}

}  // namespace

FuzzTarget& start_target(const std::string& name) {
  const std::map<std::string, FuzzTarget*> targets{
      {"cache_entry", cache_entry},         {"case_list", case_list},
      {"compiler_output", compiler_output}, {"config", config},
      {"device_name", device_name},         {"element_function", element_function},
      {"matrix_file", matrix_file},         {"results", results},
      {"tuning_record", tuning_record},     {"variant_name", variant_name},
      {"wire_record", wire_record}};
  if (!targets.contains(name))
    reject("no fuzz target '{}': {}", name, suggest(name, names_in(targets)));
  setenv("KILN_CONFIG_PATH", scratch().path().c_str(), 1);
  setenv("KILN_PLUGIN_PATH", KILN_RECORDER_FOLDER, 1);
  return *targets.at(name);
}

std::filesystem::path write_input(const std::filesystem::path& name, const std::string& bytes) {
  scratch().write(name, bytes);
  return scratch().path() / name;
}

void require(bool holds, std::source_location place) {
  if (holds) return;
  fmt::print(stderr, "{}:{}: this does not hold\n", place.file_name(), place.line());
  std::abort();
}

}  // namespace kiln::fuzz

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static auto& target = kiln::fuzz::start_target(kiln::environment("KILN_FUZZ_TARGET"));
  target(std::string(data, data + size));
  return 0;
}
