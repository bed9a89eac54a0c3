#pragma once

#include <cstdint>

#include "matrix_files/text_file.hpp"

namespace kiln::cli {

/// Octave's `save` says in comments what the numbers mean. If `file`, at its start, has such
/// comments, refuses it unless they tell of one full matrix of this size.
void check_octave_header(TextFile file, std::int64_t rows, std::int64_t columns);

}  // namespace kiln::cli
