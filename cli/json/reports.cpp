#include "json/reports.hpp"

#include "fail.hpp"
#include "json/json.hpp"

namespace kiln::cli {
namespace {

Json common_fields(const Result& result) {
  const CaseFacts& facts = result.facts;
  Json row{{"op", facts.op},
           {"case", facts.name},
           {"dtype", facts.dtype},
           {"backend", result.backend},
           {"device", or_null(result.device)},
           {"status", name_of(result.verdict)},
           {"reason", or_null(result.reason)}};
  for (const Field& field : facts.fields) add_field(row, field);
  row["plan_s"] = or_null(result.plan_s);
  return row;
}

Json trial_row(const Trial& trial) {
  Json row{{"variant", trial.variant},
           {"outcome", kiln::name_of(trial.outcome)},
           {"reason", or_null(trial.reason)},
           {"time_us", trial.seconds ? Json(1e6 * *trial.seconds) : Json()}};
  add_resources(row, trial.resources);
  return row;
}

Json tune_row(const TuneResult& result) {
  const Explanation explanation = result.explanation.value_or(Explanation());
  Json row = common_fields(result);
  row["alignment"] = result.alignment;
  row["variant"] = or_null(explanation.variant);
  row["fallback"] = or_null(explanation.fallback);
  row["origin"] = result.explanation ? Json(kiln::name_of(explanation.origin)) : Json();
  row["notes"] = or_null(explanation.notes);
  row["floor_us"] = result.timing ? Json(result.timing->floor_us) : Json();
  Json& trials = row["trials"] = Json::array();
  for (const Trial& trial : explanation.trials) trials.push_back(trial_row(trial));
  return row;
}

Json bench_row(const BenchResult& result) {
  const std::optional<Timing>& timing = result.timing;
  Json row = common_fields(result);
  row["variant"] = or_null(result.variant);
  row["time_us"] = timing ? Json(timing->time_us) : Json();
  row["spread"] = timing ? Json(timing->spread) : Json();
  row["floor_us"] = timing ? Json(timing->floor_us) : Json();
  row["error"] = timing ? Json(timing->error) : Json();
  row["fingerprint"] = or_null(result.fingerprint);
  return row;
}

Json launch_row(const LaunchResult& result) {
  const std::optional<LaunchCost::Time>& time = result.time;
  return {{"op", "launch"},
          {"case", result.name},
          {"dtype", nullptr},
          {"backend", result.backend},
          {"device", or_null(result.device)},
          {"status", name_of(time ? Verdict::ok : Verdict::unavailable)},
          {"reason", or_null(result.reason)},
          {"plan_s", nullptr},
          {"variant", nullptr},
          {"time_us", time ? Json(1e6 * time->seconds) : Json()},
          {"spread", time ? Json(time->spread) : Json()},
          {"floor_us", nullptr},
          {"error", nullptr},
          {"ratio", time ? or_null(time->ratio) : Json()}};
}

Json versions(const std::map<std::string, std::string>& drivers) {
  Json all{{"kiln", KILN_VERSION}};
  for (const auto& [backend, driver] : drivers) all[backend] = driver;
  return all;
}

Field::Value field_value(const Json& value) {
  if (value.is_null()) return {};
  if (value.is_boolean()) return value.get<bool>();
  if (value.is_number_integer()) return value.get<std::int64_t>();
  if (value.is_number()) return value.get<double>();
  return value.get<std::string>();
}

BenchResult read_ok_row(const Json& row) {
  BenchResult result;
  row.at("op").get_to(result.facts.op);
  row.at("case").get_to(result.facts.name);
  row.at("dtype").get_to(result.facts.dtype);
  // The case's own fields are those that a row without any lacks.
  const Json common = bench_row(result);
  for (const auto& [key, value] : row.get_ref<const Json::object_t&>()) {
    if (!common.contains(key)) result.facts.fields.push_back({key, field_value(value)});
  }
  row.at("backend").get_to(result.backend);
  row.at("device").get_to(result.device);
  row.at("variant").get_to(result.variant);
  row.at("fingerprint").get_to(result.fingerprint);
  result.plan_s = row.at("plan_s").get<double>();
  result.timing = {.time_us = row.at("time_us").get<double>(),
                   .spread = row.at("spread").get<double>(),
                   .floor_us = row.at("floor_us").get<double>(),
                   .error = row.at("error").get<double>()};
  return result;
}

}  // namespace

std::string tune_json(const std::string& device, std::span<const TuneResult> results) {
  Json rows = Json::array();
  for (const TuneResult& result : results) rows.push_back(tune_row(result));
  return to_text({{"schema", schema_version}, {"device", device}, {"results", std::move(rows)}});
}

std::string bench_json(const BenchReport& report) {
  Json rows = Json::array();
  for (const BenchResult& result : report.results) rows.push_back(bench_row(result));
  return to_text({{"schema", schema_version},
                  {"device", report.device},
                  {"copy_gb_s", report.copy_gb_s},
                  {"versions", versions(report.drivers)},
                  {"results", std::move(rows)}});
}

std::string launch_json(const LaunchReport& report) {
  Json rows = Json::array();
  for (const LaunchResult& result : report.results) rows.push_back(launch_row(result));
  return to_text({{"schema", schema_version},
                  {"device", report.device},
                  {"copy_gb_s", nullptr},
                  {"versions", versions(report.drivers)},
                  {"results", std::move(rows)}});
}

std::vector<BenchResult> read_ok_results(const std::filesystem::path& path) {
  return read_json(path, [&](const Json& report) {
    if (!report.contains("copy_gb_s") || report.at("schema") != schema_version) {
      reject("{} is not a benchmark report of schema {}", path.string(), schema_version);
    }
    std::vector<BenchResult> results;
    for (const Json& row : report.at("results")) {
      if (row.at("status") == "ok") results.push_back(read_ok_row(row));
    }
    return results;
  });
}

}  // namespace kiln::cli
