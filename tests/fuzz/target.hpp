// A fuzz target hands bytes to one of kiln's parsers and says whether they were accepted. It ends
// the process if the parser breaks a promise, or throws anything but the kiln::Error expected.
#pragma once

#include <filesystem>
#include <optional>
#include <source_location>
#include <string>
#include <string_view>

#include "kiln/error.hpp"

namespace kiln::fuzz {

using FuzzTarget = bool(const std::string& bytes);

FuzzTarget cache_entry, case_list, compiler_output, config, device_name, element_function,
    matrix_file, results, tuning_record, variant_name, wire_record;

/// Also gives the process an empty cache and config folder, and the recorder as its only plugin.
FuzzTarget& start_target(const std::string& name);

/// Writes a file under that folder, or at an absolute path, and returns its path.
std::filesystem::path write_input(const std::filesystem::path& name, const std::string& bytes);

void require(bool holds, std::source_location place = std::source_location::current());

/// What `parse` returns, or nothing if it throws this status with `blamed` in the message.
template <class Parse>
auto unless_refused(const Parse& parse, std::string_view blamed = "",
                    Status status = Status::invalid_argument) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const Error& error) {
    if (error.status() != status ||
        std::string_view(error.what()).find(blamed) == std::string_view::npos)
      throw;
    return std::nullopt;
  }
}

}  // namespace kiln::fuzz
