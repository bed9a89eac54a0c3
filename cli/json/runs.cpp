#include "json/runs.hpp"

#include <fmt/format.h>

#include "fail.hpp"
#include "json/json.hpp"

namespace kiln::cli {
namespace {

/// An object's fields, with errors that say where it is. A field that is absent counts as null.
class Fields {
 public:
  Fields(const Json& object, std::string place) : object_(object), place_(std::move(place)) {}

  void require(bool holds, std::string_view cause) const {
    if (!holds) reject("{}: {}", place_, cause);
  }

  const Json& operator[](const std::string& key) const {
    static const Json null;
    return object_.contains(key) ? object_.at(key) : null;
  }

  std::string text(const std::string& key) const {
    const Json& value = (*this)[key];
    require(value.is_null() || value.is_string(), fmt::format("{} must be text", excerpt(key)));
    return value.is_null() ? "" : value.get<std::string>();
  }

  std::string required_text(const std::string& key) const {
    require(!(*this)[key].is_null(), fmt::format("'{}' is missing", key));
    return text(key);
  }

  std::optional<double> number(const std::string& key) const {
    const Json& value = (*this)[key];
    require(value.is_null() || value.is_number(), fmt::format("'{}' must be a number", key));
    return value.is_null() ? std::nullopt : std::optional(value.get<double>());
  }

  /// The limits keep every ratio of two times finite.
  std::optional<double> microseconds(const std::string& key) const {
    const std::optional<double> value = number(key);
    require(!value || (*value >= 1e-15 && *value <= 1e15),
            fmt::format("'{}' is {}, but must be from 1e-15 to 1e15", key, value.value_or(0)));
    return value;
  }

 private:
  const Json& object_;
  std::string place_;
};

Entry entry_of(const Fields& row) {
  Entry entry{.op = row.required_text("op"),
              .name = row.required_text("case"),
              .part_of = row.text("part_of"),
              .dtype = row.text("dtype"),
              .alpha = row.number("alpha"),
              .beta = row.number("beta"),
              .n = row.number("n"),
              .nnz = row.number("nnz"),
              .nrhs = row.number("nrhs"),
              .width = row.number("cols") ? row.number("cols") : row.number("order"),
              .backend = row.required_text("backend"),
              .device = row.text("device"),
              .status = row.required_text("status"),
              .reason = row.text("reason"),
              .variant = row.text("variant")};
  if (entry.status != "ok") return entry;  // The time of a wrong result counts for nothing.

  entry.time_us = row.microseconds("time_us");
  row.require(entry.time_us.has_value(), "it is 'ok' but has no 'time_us', as from 'kiln tune'");
  if (row.number("floor_us") != 0.0) entry.floor_us = row.microseconds("floor_us");
  entry.spread = row.number("spread");
  return entry;
}

Run run_of(const std::string& name, const Json& document) {
  const Fields top(document, name);
  constexpr std::string_view foreign = "not a benchmark report, such as 'kiln bench --json' writes";
  const Json& schema = top["schema"];
  top.require(schema.is_number() && schema >= 1,
              fmt::format("{}: its 'schema' must be a number from 1", foreign));
  top.require(schema == schema_version,
              fmt::format("its schema is {}, but this kiln reads only {}; use a newer kiln",
                          schema.dump(), schema_version));
  top.require(top["results"].is_array(), foreign);

  Run run{.name = name, .device = top.text("device"), .copy_gb_s = top.number("copy_gb_s")};
  if (const Json& versions = top["versions"]; !versions.is_null()) {
    top.require(versions.is_object(), "'versions' must be an object");
    for (const auto& [part, version] : versions.get_ref<const Json::object_t&>()) {
      run.versions.emplace_back(part, Fields(versions, name + ": versions").text(part));
    }
  }
  for (const Json& row : top["results"]) {
    const Fields fields(row, fmt::format("{}: result {}", name, run.entries.size() + 1));
    run.entries.push_back(entry_of(fields));
  }
  return run;
}

}  // namespace

Run read_run(const std::filesystem::path& path) {
  return read_json(path, [&](const Json& document) { return run_of(path.string(), document); });
}

Run parse_run(const std::string& name, const std::string& json) {
  return run_of(name, Json::parse(json));
}

}  // namespace kiln::cli
