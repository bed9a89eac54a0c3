#pragma once

// Matrix files in any format: Matrix Market, NumPy's .npy or plain text, told apart by their
// contents. A fault is `Status::invalid_argument`, with the file, the line and the cause.

#include <filesystem>
#include <string>

#include "kiln/operator.hpp"
#include "matrix_files/host_matrix.hpp"

namespace kiln::cli {

/// Reads an A, whose entries must be finite.
Operator read_operator(const std::filesystem::path& path);
HostMatrix<double> read_matrix(const std::filesystem::path& path, const Expectation& expected = {});
HostArray<double> read_array(const std::filesystem::path& path);

// The same for a file's bytes.
Operator parse_operator(const std::filesystem::path& name, std::string bytes);
HostMatrix<double> parse_matrix(const std::filesystem::path& name, std::string bytes,
                                const Expectation& expected = {});

/// The contents for a file: .npy if it is so named, and otherwise a Matrix Market array.
template <Element T>
std::string format_matrix(const HostMatrix<T>& matrix, const std::filesystem::path& name = {});
template <Element T>
std::string format_matrix(const HostArray<T>& array, const std::filesystem::path& name);

}  // namespace kiln::cli
