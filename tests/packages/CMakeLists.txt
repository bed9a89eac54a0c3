add_test(NAME packages.provided COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/provided.sh)
set_tests_properties(packages.provided PROPERTIES SKIP_RETURN_CODE 77)

if(TARGET kiln_nvidia)
  add_library(kiln_mock_toolkit MODULE toolkit/mock.c)
  add_executable(kiln_toolkit_probe toolkit/probe.cpp)
  kiln_set_defaults(kiln_toolkit_probe)
  target_include_directories(kiln_toolkit_probe PRIVATE ${PROJECT_SOURCE_DIR}/backends)
  target_include_directories(kiln_toolkit_probe SYSTEM PRIVATE
    $<TARGET_PROPERTY:kiln_nvidia,INTERFACE_SYSTEM_INCLUDE_DIRECTORIES>)
  target_sources(kiln_toolkit_probe PRIVATE ${PROJECT_SOURCE_DIR}/backends/nvidia/toolkit.cpp)
  target_compile_definitions(kiln_toolkit_probe PRIVATE KILN_CUDA_LIBRARY_DIR="/nonexistent")
  target_compile_options(kiln_toolkit_probe PRIVATE -O0 -U_FORTIFY_SOURCE)
  target_link_libraries(kiln_toolkit_probe PRIVATE kiln::sdk)
  add_test(NAME packages.toolkit-search COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/toolkit/search.sh
    $<TARGET_FILE:kiln_toolkit_probe> $<TARGET_FILE:kiln_mock_toolkit>)
endif()
