#pragma once

// What this folder's sources share. Nothing else includes nlohmann-json, which is slow to compile.

#include <concepts>
#include <filesystem>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <variant>

#include "fail.hpp"
#include "harness/cases.hpp"
#include "io/input.hpp"
#include "kiln/types.hpp"

namespace kiln::cli {

using Json = nlohmann::ordered_json;

inline constexpr int schema_version = 1;

/// Bytes that are not UTF-8, as in some file names, become U+FFFD.
inline std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

template <class T>
Json or_null(const std::optional<T>& value) {
  return value ? Json(*value) : Json();
}

inline Json or_null(const std::string& text) { return text.empty() ? Json() : Json(text); }

inline void add_field(Json& object, const Field& field) {
  const auto convert = []<class T>(const T& value) {
    if constexpr (std::same_as<T, std::monostate>) {
      return Json();
    } else {
      return Json(value);
    }
  };
  object[field.name] = std::visit(convert, field.value);
}

inline void add_resources(Json& object, const Resources& resources) {
  object["registers"] = or_null(resources.registers);
  object["spill_bytes"] = or_null(resources.spill_bytes);
  object["shared_bytes"] = or_null(resources.shared_bytes);
  object["local_bytes"] = or_null(resources.local_bytes);
}

/// Returns `convert` of a file's JSON, and blames the file for any fault in it.
template <class Convert>
auto read_json(const std::filesystem::path& path, const Convert& convert) {
  try {
    return convert(Json::parse(decode_text(path, read_bytes(path))));
  } catch (const Json::exception& error) {
    const std::string message = error.what();  // "[json.exception.<kind>] <cause>"
    reject("{}:{}", path.string(), message.substr(message.find(']') + 1));
  }
}

}  // namespace kiln::cli
