#pragma once

#include <cstdint>

namespace kiln::tiles {

/// What is compiled in of where (element, components, point) lies. The rest comes at bind.
struct Placement {
  enum class Kind : std::uint8_t {
    strided,      ///< Any strides.
    packed,       ///< Each element's entries lie side by side, in C order.
    interleaved,  ///< Neighbouring elements lie side by side.
    blocked,      ///< They do so within blocks of `block` elements.
    indexed,      ///< An index gives each point's place in a vector, or is negative for none.
  };

  Kind kind = Kind::strided;
  std::int32_t block = 0;
};
void fields(auto& io, Placement& p) { io(p.kind, p.block); }

}  // namespace kiln::tiles
