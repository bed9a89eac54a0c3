#include "json/case_list.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "json/json.hpp"

namespace kiln::cli {
namespace {

CaseSpec read_case(const Json& object, const std::filesystem::path& path, std::size_t number) {
  const auto require = [&](bool holds, std::string_view cause) {
    if (holds) return;
    throw Error(Status::invalid_argument,
                fmt::format("{}: case {}: {}", path.string(), number, cause));
  };
  require(object.contains("a"), "expected an object with the key 'a'");

  CaseSpec spec;
  for (const auto& [key, value] : object.get_ref<const Json::object_t&>()) {
    if (key == "a") {
      const Json files = value.is_array() ? value : Json::array({value});
      require(!files.empty() && std::ranges::all_of(files, &Json::is_string),
              "'a' must be a path or a list of paths");
      for (const Json& file : files) {
        spec.operators.push_back(path.parent_path() / file.get<std::string>());
      }
    } else if (key == "dtype") {
      require(value == "f64" || value == "f32", "'dtype' must be \"f64\" or \"f32\"");
      spec.dtype = value == "f64" ? DType::f64 : DType::f32;
    } else if (key == "alpha" || key == "beta") {
      require(value.is_number(), fmt::format("'{}' must be a number", key));
      (key == "alpha" ? spec.alpha : spec.beta) = value.get<double>();
    } else if (key == "n") {
      require(value.is_number_unsigned() && value.get<std::uint64_t>() <= Matmul::max_columns,
              fmt::format("'n' must be a whole number from 0 to {}", Matmul::max_columns));
      spec.columns = value.get<std::int64_t>();
    } else {
      require(false,
              fmt::format("{} is not one of the keys a, dtype, alpha, beta and n", excerpt(key)));
    }
  }
  return spec;
}

}  // namespace

std::vector<CaseSpec> read_case_list(const std::filesystem::path& path) {
  return read_json(path, [&](const Json& list) {
    if (!list.is_array() || list.empty()) {
      throw Error(Status::invalid_argument,
                  path.string() + R"(: expected a list of cases, such as [{"a": ["m0.mtx"]}])");
    }
    std::vector<CaseSpec> specs;
    for (const Json& object : list) specs.push_back(read_case(object, path, specs.size() + 1));
    return specs;
  });
}

}  // namespace kiln::cli
