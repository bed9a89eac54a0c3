#pragma once

// The kinds of value that an option, or a key of a case list, can have.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "kiln/types.hpp"

namespace kiln::cli {

template <class T>
struct Kind {
  std::string label;     ///< For the help, such as "N".
  std::string expected;  ///< For errors, such as "a finite number".
  /// Empty if the text is not such a value.
  std::function<std::optional<T>(const std::string&)> read;
};

/// It cannot be empty, which is what a shell makes of a variable that is not set.
Kind<std::string> any_text(std::string label);

Kind<std::int64_t> whole_number(std::int64_t least, std::int64_t most);
Kind<std::int64_t> power_of_two();

Kind<double> finite_number();
Kind<double> positive_number();
Kind<double> number_from_zero();

/// The position of a word among `names`.
Kind<std::size_t> name_among(std::vector<std::string> names);

/// One of `choices`, by the name that `name` gives it.
template <class T, class Name>
Kind<T> one_of(std::initializer_list<T> choices, const Name& name) {
  std::vector<std::string> names;
  for (const T& choice : choices) names.emplace_back(name(choice));
  const Kind<std::size_t> position = name_among(std::move(names));
  return {position.label, position.expected,
          [position, values = std::vector(choices)](const std::string& text) {
            const std::optional<std::size_t> index = position.read(text);
            return index ? std::optional(values[*index]) : std::nullopt;
          }};
}

Kind<DType> dtype_among(std::initializer_list<DType> choices);

/// `kind` under another label.
template <class T>
Kind<T> labelled(std::string label, Kind<T> kind) {
  kind.label = std::move(label);
  return kind;
}

}  // namespace kiln::cli
