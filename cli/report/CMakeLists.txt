target_sources(kiln_command PRIVATE
  charts.cpp comparison.cpp markup.cpp page.cpp page_file.cpp plot.cpp series.cpp table.cpp tables.cpp)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.css page.js)
file(READ page.css page_style)
file(READ page.js page_script)
configure_file(page_assets.hpp.in page_assets.hpp @ONLY)
target_include_directories(kiln_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
