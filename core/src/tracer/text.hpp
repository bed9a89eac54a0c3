// The text of a saved function. docs/files.md describes it.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "fail.hpp"
#include "ops/element/graph.hpp"

namespace kiln::element {

std::string write_graph(const Graph& graph);
Graph read_graph(std::string_view text);

inline constexpr std::string_view text_title = "kiln element function";
inline constexpr int text_version = 1;

/// For a reader of files to call before it takes memory. A function at all its other limits is
/// saved in about 600 MB.
inline void check_text_size(std::uintmax_t bytes) {
  constexpr std::uintmax_t most = 1 << 30;
  if (bytes > most)
    reject("it has {} bytes, but the limit for a saved function is {}", bytes, most);
}

}  // namespace kiln::element
