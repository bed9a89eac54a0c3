// NVIDIA's f64 tensor cores, from the PTX manual's "Matrix Fragments for mma".
#pragma once

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <vector>

#include "kiln/sdk/target.hpp"

namespace kiln::nvidia {

/// In PTX, or in CUDA C++ as inline PTX.
inline std::string mma_statement(const MatrixCore& core, Language language) {
  std::string text =
      fmt::format("mma.sync.aligned.m{}n{}k{}.row.col.f64.f64.f64.f64", core.m, core.n, core.k);
  const bool is_inline = language == Language::c_family;
  std::vector<std::string> outputs;
  std::vector<std::string> inputs;
  for (int next = 0; const Fragment* fragment : {&core.d, &core.a, &core.b, &core.d}) {
    const bool is_output = next == 0;
    std::vector<std::string> registers;
    for (int value = 0; value < fragment->values(); ++value, ++next) {
      const std::string operand = fmt::format("{{{}}}", next);
      registers.push_back(is_inline ? fmt::format("%{}", next) : operand);
      (is_output ? outputs : inputs)
          .push_back(fmt::format(R"("{}d"({}))", is_output ? "=" : "", operand));
    }
    text += fmt::format("{} {{{{{}}}}}", is_output ? "" : ",", fmt::join(registers, ", "));
  }
  if (!is_inline) return text;
  return fmt::format(R"(asm volatile("{};" : {} : {}))", text, fmt::join(outputs, ", "),
                     fmt::join(inputs, ", "));
}

/// A warp is 8 groups of 4 threads. Groups share out the rows of A and D and the columns of B, and
/// a group's threads the other axis.
inline std::vector<MatrixCore> matrix_cores(int sm, Language language) {
  using Offsets = std::vector<std::int32_t>;
  const auto group = [](Offsets offsets) { return Fragment::Axis{4, 8, 1, std::move(offsets)}; };
  const auto thread = [](Offsets offsets, int step = 1) {
    return Fragment::Axis{1, 4, step, std::move(offsets)};
  };
  std::vector<MatrixCore> cores;
  if (sm >= 90) {
    cores.push_back({.m = 16,
                     .n = 8,
                     .k = 4,
                     .a = {group({0, 8}), thread({0, 0})},
                     .b = {thread({0}), group({0})},
                     .d = {group({0, 0, 8, 8}), thread({0, 1, 0, 1}, 2)}});
  }
  if (sm >= 80) {
    cores.push_back({.m = 8,
                     .n = 8,
                     .k = 4,
                     .a = {group({0}), thread({0})},
                     .b = {thread({0}), group({0})},
                     .d = {group({0, 0}), thread({0, 1}, 2)}});
  }
  for (MatrixCore& core : cores) core.instruction = mma_statement(core, language);
  return cores;
}

}  // namespace kiln::nvidia
