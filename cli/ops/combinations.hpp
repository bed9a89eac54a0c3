#pragma once

// For operations that make a case of every combination of some lists.

#include <algorithm>
#include <type_traits>
#include <utility>
#include <vector>

#include "harness/cases.hpp"

namespace kiln::cli {

template <class T>
std::vector<T> or_default(const std::vector<T>& given, std::type_identity_t<T> otherwise) {
  return given.empty() ? std::vector{otherwise} : given;
}

/// Two combinations can come to the same case once their defaults are filled in.
inline void add_once(std::vector<Case>& cases, Case item) {
  const auto is_same = [&](const Case& other) { return other.facts == item.facts; };
  if (std::ranges::none_of(cases, is_same)) cases.push_back(std::move(item));
}

}  // namespace kiln::cli
