#pragma once

// A saved function, and the options that speak of its arguments and results by name.

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "arguments/kinds.hpp"
#include "fail.hpp"
#include "kiln/element.hpp"

namespace kiln::cli::element {

using kiln::element::Function;

struct Port : kiln::element::Port {
  std::string label;  ///< As in the file, such as "a0" or "r1". Unlike a name, it is unique.

  /// The name as a message shows it.
  std::string title() const;
};

/// Such as "'u', 'v'".
std::string titles_of(std::span<const Port> ports);

/// The place of the one port that has this name, or else this label.
std::size_t find_port(std::span<const Port> ports, const std::string& name,
                      const std::string& option);

/// Gives each port its value: the one that names it, or else one with no name.
template <class T>
std::vector<std::optional<T>> assign(std::span<const Port> ports,
                                     const std::vector<Named<T>>& given,
                                     const std::string& option) {
  std::vector<std::optional<T>> values(ports.size());
  std::optional<T> for_the_rest;
  for (const auto& [name, value] : given) {
    std::optional<T>& place = name.empty() ? for_the_rest : values[find_port(ports, name, option)];
    if (place)
      reject("{} is given twice {}", option, name.empty() ? "with no name" : "for " + name);
    place = value;
  }
  for (std::optional<T>& value : values) {
    if (!value) value = for_the_rest;
  }
  return values;
}

struct SavedFunction {
  /// A fault gives the file and the line.
  explicit SavedFunction(const std::string& file);

  std::size_t results() const { return function.results().size(); }
  std::size_t array_arguments() const { return arrays.size() - results(); }

  Function function;
  std::vector<Port> arrays;  ///< The arguments, and then the results.
  std::vector<Port> scalars;
};

}  // namespace kiln::cli::element
