#pragma once

#include <span>
#include <string>

#include "report/series.hpp"

namespace kiln::cli {

/// A section with a legend and every chart as SVG; or nothing, if no result is `ok`.
std::string plots_html(std::span<const Series> all);

}  // namespace kiln::cli
