#pragma once

// NumPy's .npy, versions 1 to 3, as `numpy.lib.format` describes it.

#include <string>
#include <string_view>

#include "matrix_files/host_matrix.hpp"

namespace kiln::cli {

bool is_npy(std::string_view bytes);

/// Takes real numbers, integers and booleans, in either order and either byte order.
HostArray<double> parse_npy(const std::string& name, std::string_view bytes,
                            const Expectation& expected);

/// Refuses what `parse_npy` would for its header, given the start of a file with `unread` more
/// bytes.
void preview_npy(const std::string& name, std::string_view start, std::size_t unread,
                 const Expectation& expected);

template <Element T>
std::string format_npy(const std::vector<T>& values, const std::vector<std::int64_t>& shape);

}  // namespace kiln::cli
