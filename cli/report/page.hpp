#pragma once

#include <optional>
#include <span>
#include <string>

#include "report/comparison.hpp"
#include "report/run.hpp"

namespace kiln::cli {

/// One HTML document that needs no other file. Its script only sorts and filters: all data is in
/// the markup, as escaped text.
std::string page_html(std::span<const Run> runs, const std::optional<Comparison>& comparison = {});

}  // namespace kiln::cli
