#pragma once

#include "matrix_files/host_matrix.hpp"
#include "matrix_files/text_file.hpp"

namespace kiln::cli {

/// Reads a row a line, as NumPy, MATLAB, Fortran and spreadsheets save them. Titles, a header and
/// a line with the size may come first.
HostMatrix<double> parse_plain_text(TextFile& file, const Expectation& expected);

}  // namespace kiln::cli
