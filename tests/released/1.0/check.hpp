// What the C++ clients share.
#pragma once

#include <cstdlib>
#include <iostream>
#include <kiln/kiln.hpp>
#include <source_location>
#include <vector>

inline void check(bool holds, std::source_location at = std::source_location::current()) {
  if (holds) return;
  std::cerr << at.file_name() << ':' << at.line() << ": this does not hold\n";
  std::exit(1);
}

template <class Action>
bool fails_with(kiln::Status status, const Action& action) {
  try {
    action();
  } catch (const kiln::Error& error) {
    return error.status() == status;
  }
  return false;
}

template <kiln::Element T>
kiln::Matrix uploaded(const kiln::Device& device, std::int64_t rows, const std::vector<T>& values) {
  const kiln::Matrix matrix = device.allocate(kiln::dtype_of<T>, rows, std::ssize(values) / rows);
  device.create_stream().upload<T>(matrix, values);
  return matrix;
}

/// Runs the program, and gives its exit status: 77 if it had to stop for lack of a backend.
template <class Program>
int status_of(const Program& program) {
  try {
    program();
    return 0;
  } catch (const kiln::Error& error) {
    std::cerr << error.what() << '\n';
    return error.status() == kiln::Status::unavailable ? 77 : 1;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
