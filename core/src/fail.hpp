#pragma once

#include <fmt/format.h>

#include <utility>

#include <string_view>
#include "kiln/error.hpp"

namespace kiln {

template <class... Args>
[[noreturn]] void fail(Status status, fmt::format_string<Args...> format, Args&&... args) {
  throw Error(status, fmt::format(format, std::forward<Args>(args)...));
}

/// Fails on bad input.
template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  fail(Status::invalid_argument, format, std::forward<Args>(args)...);
}

/// Declines sound input that does not suit a kernel or a device.
template <class... Args>
[[noreturn]] void refuse(fmt::format_string<Args...> format, Args&&... args) {
  fail(Status::unsupported, format, std::forward<Args>(args)...);
}

/// Runs `action`, and starts the message of any failure with `culprit`, such as a file's name.
auto blaming(std::string_view culprit, const auto& action) {
  try {
    return action();
  } catch (const Error& error) {
    fail(error.status(), "{}: {}", culprit, error.what());
  }
}

}  // namespace kiln
