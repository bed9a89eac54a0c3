cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(kiln_cpu LANGUAGES CXX)
  include(../Standalone.cmake)
endif()
get_filename_component(root ../.. ABSOLUTE)

find_package(Boost 1.74 REQUIRED CONFIG)
find_package(Threads REQUIRED)

set(backend ${root}/backends/cpu)
kiln_add_plugin(cpu
  SOURCES ${backend}/architecture.cpp ${backend}/backend.cpp ${backend}/compiler.cpp
          ${backend}/device.cpp ${backend}/dialect.cpp ${backend}/host.cpp ${backend}/library.cpp
          ${backend}/module.cpp ${backend}/threads.cpp
          ${backend}/kernels/cholesky_lanes.cpp ${backend}/kernels/lane_batch.cpp
          ${backend}/kernels/packed.cpp ${backend}/kernels/packing.cpp
  CONFIGS ${root}/configs/cpu
  LIBRARIES Boost::headers Threads::Threads)
target_include_directories(kiln_cpu PRIVATE ${backend}/..)
kiln_install_plugin(cpu)
