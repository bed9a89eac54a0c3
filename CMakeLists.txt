cmake_minimum_required(VERSION 3.22)
project(kiln VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Generates, tunes and launches GPU kernels through vendor plugins")

option(KILN_BUILD_CLI "Build the kiln command" ${PROJECT_IS_TOP_LEVEL})
option(KILN_BUILD_PYTHON "Build the Python package, which needs nanobind" OFF)
option(KILN_BUILD_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})
option(KILN_WERROR "Treat compiler warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
set(CMAKE_BUILD_RPATH_USE_ORIGIN ON)

include(GNUInstallDirs)
set(KILN_PLUGIN_INSTALL_DIR ${CMAKE_INSTALL_LIBDIR}/kiln)

include(cmake/KilnTargets.cmake)

add_subdirectory(core)
add_subdirectory(plugins)
if(KILN_BUILD_CLI)
  add_subdirectory(cli)
endif()
if(KILN_BUILD_PYTHON)
  add_subdirectory(python)
endif()
if(KILN_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
include(cmake/KilnInstall.cmake)
