// The text of a saved function, version 1.
//
//   kiln element function 1
//   name "example"
//   array a0 "u" 2 3                      The shape follows the name.
//   scalar a1 "nu"
//   result r0 "v" 4
//   matrix m0 2 3                         Its rows and columns, and then a line for each row,
//     row 0:3 = 0.5 1 -2                  with the columns and the values of its non-zeros.
//     row 2 = 1
//   f0 3 = input a0 at 3:6                A field's label and its number of points come first.
//   f1 2 = apply m0 to f0
//   f2 1 = scalar a1
//   f3 4 = gather f1 f2 at 0 1 2*2
//   f4 4 = constant 1 2 3 inf
//   f5 4 = multiply f3 f4
//   store r0 4 = f5 at 0:4
//   end
//
// Labels count up from 0. In a list of indices, `start:stop` and `start:stop:step` are as in
// Python, and `index*count` repeats one. Names are written by `quote`.
#pragma once

#include <string>
#include <string_view>

#include "ops/element/graph.hpp"

namespace kiln::element {

std::string write_graph(const Graph& graph);
Graph read_graph(std::string_view text);

inline constexpr std::string_view text_title = "kiln element function";
inline constexpr int text_version = 1;

}  // namespace kiln::element
