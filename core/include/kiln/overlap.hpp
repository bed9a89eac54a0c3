/// @file
/// The tests of memory that `bind` makes, for work of several launches that must check them all
/// before the first. Views that only interleave do not overlap.
#pragma once

#include "kiln/view.hpp"

namespace kiln {

KILN_API bool overlap(const View& a, const View& b);
/// Whether two of its entries are in one place.
KILN_API bool overlaps_itself(const View& view);

}  // namespace kiln
