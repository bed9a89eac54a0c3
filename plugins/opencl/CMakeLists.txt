cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(kiln_opencl LANGUAGES CXX)
  include(../Standalone.cmake)
endif()
get_filename_component(root ../.. ABSOLUTE)

find_package(OpenCL 1.2 QUIET)
if(NOT OpenCL_FOUND)
  kiln_leave_out(opencl "the OpenCL headers and loader were not found")
  return()
endif()

set(backend ${root}/backends/opencl)
kiln_add_plugin(opencl
  SOURCES ${backend}/address_space.cpp
          ${backend}/api.cpp ${backend}/backend.cpp ${backend}/device.cpp ${backend}/foreign.cpp
          ${backend}/kernel.cpp ${backend}/pocl_cache.cpp ${backend}/program.cpp
          ${backend}/queue.cpp ${backend}/signature.cpp ${backend}/target.cpp
  CONFIGS ${root}/configs/opencl)
target_include_directories(kiln_opencl PRIVATE ${backend}/..)
target_include_directories(kiln_opencl SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS})
kiln_install_plugin(opencl)
