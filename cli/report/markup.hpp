#pragma once

#include <string>
#include <string_view>

#include "report/table.hpp"

namespace kiln::cli {

/// Any bytes as HTML text, in an element or in a quoted attribute. Control characters are shown as
/// on the terminal, and bytes that are not UTF-8 become U+FFFD.
std::string escape(std::string_view bytes);

/// A section with the title and a table that page.js can sort; or nothing, if there are no rows.
std::string table_html(const Table& table);

}  // namespace kiln::cli
