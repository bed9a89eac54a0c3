set(sources charts.cpp comparison.cpp markup.cpp page.cpp page_file.cpp plot.cpp series.cpp
  table.cpp tables.cpp)
target_sources(kiln_command PRIVATE ${sources})
# Formatting a few thousand rows is not worth the optimiser's time.
set_source_files_properties(${sources} TARGET_DIRECTORY kiln_command
  PROPERTIES COMPILE_OPTIONS "-O0;-U_FORTIFY_SOURCE")

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS page.css page.js)
file(READ page.css page_style)
file(READ page.js page_script)
configure_file(page_assets.hpp.in page_assets.hpp @ONLY)
target_include_directories(kiln_command PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
