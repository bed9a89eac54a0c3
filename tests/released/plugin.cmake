add_subdirectory(1.0/plugin)
file(GLOB symbol_lists */symbols.txt)
add_test(NAME released.symbols
  COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/symbols.sh $<TARGET_FILE:kiln> ${symbol_lists})
