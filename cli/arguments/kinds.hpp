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

template <class T>
struct Named {
  std::string name;
  T value;
};

/// NAME=VALUE.
template <class T>
Kind<Named<T>> named(const Kind<T>& kind) {
  return {"NAME=" + kind.label, "NAME=" + kind.label + ", with " + kind.expected + " after the =",
          [kind](const std::string& text) -> std::optional<Named<T>> {
            const std::size_t end = text.find('=');
            if (end == 0 || end == std::string::npos) return std::nullopt;
            const std::optional<T> value = kind.read(text.substr(end + 1));
            return value ? std::optional(Named<T>{text.substr(0, end), *value}) : std::nullopt;
          }};
}

/// The same, or a value alone, whose name is empty.
template <class T>
Kind<Named<T>> optionally_named(const Kind<T>& kind) {
  return {"[NAME=]" + kind.label,
          kind.expected + ", alone or after NAME=", [kind](const std::string& text) {
            const std::optional<T> value = kind.read(text);
            return value ? Named<T>{"", *value} : named(kind).read(text);
          }};
}

}  // namespace kiln::cli
