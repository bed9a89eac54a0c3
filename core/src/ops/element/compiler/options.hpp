#pragma once

#include "kiln/sdk/generator.hpp"

namespace kiln::element::compiler {

/// The family's parameters, as generator.hpp describes them.
struct Options {
  /// `overlaps` is the default of `overlap`.
  Options(const Parameters& parameters, bool overlaps);

  int threads;
  int elements;
  int blocks;
  int lanes;
  int resident;
  int unrolled;
  int span;
  int held;
  int coalescing;
  int dense;
  int early;
  int prefetch;
  int core;
  bool cores;
  bool tiles;
  bool sliced;
  bool halves;
  bool mirror;
  bool staged;
  bool streaming;
  bool weights_on_chip;
  bool on_chip;
  bool trays;
  bool overlap;
};

}  // namespace kiln::element::compiler
