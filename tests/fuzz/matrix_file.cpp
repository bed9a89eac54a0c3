// Any bytes are refused with a message that names the file, or are a matrix that every format
// carries unchanged.
#include "matrix_files/matrix_file.hpp"

#include <algorithm>
#include <cmath>

#include "fuzz/target.hpp"

bool kiln::fuzz::matrix_file(const std::string& bytes) {
  using namespace cli;
  const auto finite = [](const Operator::Entry& entry) { return std::isfinite(entry.value); };
  if (const auto a = unless_refused([&] { return parse_operator("input", bytes); }, "input"))
    require(std::ranges::all_of(a->entries(), finite));

  const auto matrix =
      unless_refused([&] { return parse_matrix("input", bytes, {.most = 32}); }, "input");
  if (!matrix) return false;
  require(std::ssize(matrix->values) == matrix->rows * matrix->columns);

  const auto same = [](double a, double b) { return a == b || (std::isnan(a) && std::isnan(b)); };
  for (const char* name : {"again.mtx", "again.npy"}) {
    const HostMatrix<double> again = parse_matrix(name, format_matrix(*matrix, name));
    require(again.rows == matrix->rows && std::ranges::equal(again.values, matrix->values, same));
  }
  return true;
}
