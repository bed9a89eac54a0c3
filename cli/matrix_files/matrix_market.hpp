#pragma once

// Matrix Market, in every real form.

#include <string>
#include <string_view>

#include "kiln/operator.hpp"
#include "matrix_files/host_matrix.hpp"
#include "matrix_files/text_file.hpp"

namespace kiln::cli {

bool has_banner(TextFile file);

/// Refuses a bad header, given the start of any text with `unread` more bytes.
void preview_market(const std::string& name, std::string_view start, std::size_t unread,
                    const Expectation& expected);

/// Takes memory for the non-zeros only.
Operator parse_market_operator(TextFile& file, const Expectation& expected);
HostMatrix<double> parse_market_matrix(TextFile& file, const Expectation& expected);

/// An array, in the fewest digits that read back as the same `T`.
template <Element T>
std::string format_market(const HostMatrix<T>& matrix);

}  // namespace kiln::cli
