// Any bytes are refused with a message that names the file, or are a matrix that every format
// carries unchanged.

#include "matrix_files/matrix_file.hpp"

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <optional>
#include <string>
#include <string_view>

#include "kiln/error.hpp"

namespace {

template <class Parse>
auto unless_refused(const Parse& parse) -> std::optional<decltype(parse())> {
  try {
    return parse();
  } catch (const kiln::Error& error) {
    if (!std::string_view(error.what()).starts_with("input")) std::abort();
    return std::nullopt;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace kiln::cli;
  const std::string bytes(data, data + size);
  unless_refused([&] { return parse_operator("input", bytes); });
  const auto matrix = unless_refused([&] { return parse_matrix("input", bytes, {.most = 32}); });
  if (!matrix) return 0;
  if (std::ssize(matrix->values) != matrix->rows * matrix->columns) std::abort();

  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  for (const char* name : {"again.mtx", "again.npy"}) {
    const HostMatrix<double> again = parse_matrix(name, format_matrix(*matrix, name));
    if (again.rows != matrix->rows || !std::ranges::equal(again.values, matrix->values, same)) {
      std::abort();
    }
  }
  return 0;
}
