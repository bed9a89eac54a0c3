// A variant's name: `family:parameter=value,...`, or `family:default` if it has no parameters.
#pragma once

#include <string>
#include <string_view>

#include "kiln/sdk/generator.hpp"

namespace kiln {

std::string name_of(const Variant& variant);
Variant parse_variant(std::string_view name);

/// Whether a user's pin names a whole family rather than one variant.
inline bool names_family(std::string_view name) { return name.find(':') == std::string_view::npos; }

}  // namespace kiln
