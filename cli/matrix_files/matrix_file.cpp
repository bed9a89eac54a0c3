#include "matrix_files/matrix_file.hpp"

#include <array>
#include <new>
#include <string_view>
#include <utility>

#include "fail.hpp"
#include "io/input.hpp"
#include "matrix_files/matrix_market.hpp"
#include "matrix_files/npy.hpp"
#include "matrix_files/table.hpp"

namespace kiln::cli {
namespace {

namespace fs = std::filesystem;

/// Files that are often taken for the ones that we read.
void reject_other_formats(const fs::path& name, std::string_view bytes) {
  constexpr std::array<std::pair<std::string_view, std::string_view>, 6> formats{
      {{"\x1f\x8b", "is compressed; unpack it with gunzip"},
       {"PK\x03\x04", "is a zip archive, such as .npz or .xlsx; save one matrix as .npy or .csv"},
       {"\xd0\xcf\x11\xe0", "is a workbook; save its sheet as .csv"},
       {"MATLAB 5.0 MAT", "is a MAT-file; save the matrix with writematrix"},
       {"MATLAB 7.3 MAT", "is a MAT-file; save the matrix with writematrix"},
       {"\x89HDF", "is an HDF5 file; save one matrix as .npy"}}};
  for (const auto& [magic, advice] : formats) {
    if (bytes.starts_with(magic)) reject("{} {}", name.string(), advice);
  }
}

/// Calls `sparse` on a Matrix Market file, and `dense` on the matrix of any other.
///
/// A name that promises a format holds the file to it: Matrix Market that has lost its banner
/// would pass for plain text.
auto parse_any(const fs::path& name, std::string bytes, const Expectation& expected,
               const auto& sparse, const auto& dense) {
  reject_other_formats(name, bytes);
  if (is_npy(bytes)) return dense(parse_npy(name.string(), bytes, expected));
  const std::string text = decode_text(name, std::move(bytes));
  TextFile file(name.string(), text);
  if (has_banner(file) || extension_of(name) == ".mtx") return sparse(file);
  if (extension_of(name) == ".npy") reject("{} does not start as a .npy file does", name.string());
  if (text.find('\0') < 1024) {
    reject("{} is binary, or UTF-16 with no byte-order mark; save it as text or .npy",
           name.string());
  }
  return dense(parse_plain_text(file, expected));
}

/// Calls `parse` on the file's bytes. A header is judged before the rest of a large file is read.
auto read_any(const fs::path& path, const Expectation& expected, const auto& parse) {
  const auto preview = [&](std::string_view start, std::size_t unread) {
    reject_other_formats(path, start);
    (is_npy(start) ? preview_npy : preview_market)(path.string(), start, unread, expected);
  };
  try {
    return parse(read_bytes(path, preview));
  } catch (const std::bad_alloc&) {
    fail(Status::out_of_memory,
         "out of host memory for {}, which takes its own size and then 8 bytes "
         "for each element",
         path.string());
  }
}

constexpr Expectation an_operator{.least = 1, .most = Operator::max_size, .finite = true};

}  // namespace

Operator read_operator(const fs::path& path) {
  return read_any(path, an_operator,
                  [&](std::string bytes) { return parse_operator(path, std::move(bytes)); });
}

HostMatrix<double> read_matrix(const fs::path& path, const Expectation& expected) {
  return read_any(path, expected, [&](std::string bytes) {
    return parse_matrix(path, std::move(bytes), expected);
  });
}

HostArray<double> read_array(const fs::path& path) {
  constexpr Expectation expected{.any_axes = true};
  return read_any(path, expected, [&](std::string bytes) -> HostArray<double> {
    if (is_npy(bytes)) return parse_npy(path.string(), bytes, expected);
    return {parse_matrix(path, std::move(bytes))};
  });
}

Operator parse_operator(const fs::path& name, std::string bytes) {
  return parse_any(
      name, std::move(bytes), an_operator,
      [](TextFile& file) { return parse_market_operator(file, an_operator); },
      [](const HostMatrix<double>& a) {
        return Operator(a.rows, a.columns, a.values.data(), a.columns);
      });
}

HostMatrix<double> parse_matrix(const fs::path& name, std::string bytes,
                                const Expectation& expected) {
  HostMatrix<double> matrix = parse_any(
      name, std::move(bytes), expected,
      [&](TextFile& file) { return parse_market_matrix(file, expected); },
      [](HostMatrix<double> dense) { return dense; });
  if (matrix.columns == 0 && matrix.rows > Expectation::max_empty_rows) {
    reject("{} has {} empty rows, and the limit is {}", name.string(), matrix.rows,
           Expectation::max_empty_rows);
  }
  return matrix;
}

template <Element T>
std::string format_matrix(const HostMatrix<T>& matrix, const fs::path& name) {
  return extension_of(name) == ".npy" ? format_npy(matrix.values, {matrix.rows, matrix.columns})
                                      : format_market(matrix);
}

template <Element T>
std::string format_matrix(const HostArray<T>& array, const fs::path& name) {
  if (array.shape && extension_of(name) == ".npy") return format_npy(array.values, *array.shape);
  return format_matrix(static_cast<const HostMatrix<T>&>(array), name);
}

template std::string format_matrix(const HostMatrix<double>&, const fs::path&);
template std::string format_matrix(const HostMatrix<float>&, const fs::path&);
template std::string format_matrix(const HostArray<double>&, const fs::path&);
template std::string format_matrix(const HostArray<float>&, const fs::path&);

}  // namespace kiln::cli
