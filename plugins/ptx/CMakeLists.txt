cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(kiln_ptx LANGUAGES CXX)
  include(../Standalone.cmake)
endif()
get_filename_component(root ../.. ABSOLUTE)

find_package(CUDAToolkit 12.4 QUIET)
if(CUDAToolkit_FOUND)
  find_file(KILN_NVJITLINK_HEADER nvJitLink.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
endif()
if(NOT CUDAToolkit_FOUND OR NOT KILN_NVJITLINK_HEADER)
  kiln_leave_out(ptx "the CUDA Toolkit, 12.4 or later, was not found")
  return()
endif()

if(NOT TARGET kiln_nvidia)
  add_subdirectory(${root}/backends/nvidia nvidia)
endif()
add_subdirectory(${root}/backends/ptx backend)
kiln_add_plugin(ptx
  SOURCES ${root}/backends/ptx/backend.cpp
  CONFIGS ${root}/configs/ptx
  LIBRARIES kiln_ptx_backend)
kiln_install_plugin(ptx)
