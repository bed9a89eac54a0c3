#include "io/contents.hpp"

#include <algorithm>
#include <array>
#include <fstream>
#include <string_view>
#include <vector>

#include "fail.hpp"
#include "io/input.hpp"

namespace kiln::cli {
namespace {

struct Signature {
  const char* name;
  std::vector<const char*> patterns;  ///< For the file's start, or the first line of a text.
};

Signature signature_of(Contents contents) {
  switch (contents) {
    case Contents::text:
      return {"text that kiln printed",
              {"*  */libkiln_*.so",                     // backends
               "folder          *",                     // cache info
               "*: * non-zeros, f??, alpha *, beta *",  // tune and explain
               "*: the * of * x *, *f??", "*: * matrices of order *, f??",
               "*: the function * on *, f??",
               "* on *, which copies * GB/s",              // bench
               "* on *: host time for each empty kernel",  // bench launch
               "skipped *: *",                             // Either, with no such backend.
               "Devices and versions", "Results", "Absent backends",
               "Against the baseline"}};  // report
    case Contents::results:
      // A tool that sorts the keys puts the schema after all the results.
      return {"kiln's results in JSON",
              {R"({*"schema":*"results":*)", R"({*"device":*"results":*"backend":*)"}};
    case Contents::page:
      return {"a page of kiln's", {"<!DOCTYPE html>*<title>kiln: *"}};
    case Contents::market_array:
      return {"a Matrix Market array", {"%%MatrixMarket matrix array real general*"}};
    case Contents::npy:
      return {"a .npy file", {"\x93NUMPY*"}};
    case Contents::backends:
      return {"kiln's list of backends in JSON", {R"({*"schema":*"backends":*)"}};
    case Contents::cache_info:
      return {"kiln's account of its cache in JSON", {R"({*"schema":*"binary_bytes":*)"}};
    case Contents::launch_data:
      return {"a kernel's launch data", {R"({*"schema":*"source":*"entries":*)"}};
  }
  return {};
}

bool starts_as(const std::filesystem::path& path, Contents contents) {
  std::array<char, 8192> block{};
  const auto size = std::ifstream(path, std::ios::binary).read(block.data(), block.size()).gcount();
  const std::string text = decode_text(path, std::string(block.data(), size));
  std::string_view start = text;
  if (contents == Contents::text) start = start.substr(0, start.find('\n'));
  return std::ranges::any_of(signature_of(contents).patterns,
                             [&](const char* pattern) { return matches(pattern, start); });
}

}  // namespace

bool is_vacant(const std::filesystem::path& path) {
  std::error_code absent;
  return !is_regular_file(path, absent) || file_size(path, absent) == 0;
}

void require_replaceable(const std::filesystem::path& path, Contents contents) {
  if (is_vacant(path) || starts_as(path, contents)) return;
  reject(
      "will not replace {}, which is not {}; give the output another name, or "
      "remove that file",
      path.string(), signature_of(contents).name);
}

}  // namespace kiln::cli
