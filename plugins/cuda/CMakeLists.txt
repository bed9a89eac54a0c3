cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(kiln_cuda LANGUAGES CXX)
  include(../Standalone.cmake)
endif()
get_filename_component(root ../.. ABSOLUTE)

find_package(CUDAToolkit 12.4 QUIET)
if(CUDAToolkit_FOUND)
  find_file(KILN_NVRTC_HEADER nvrtc.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
endif()
if(NOT CUDAToolkit_FOUND OR NOT KILN_NVRTC_HEADER)
  kiln_leave_out(cuda "the CUDA Toolkit, 12.4 or later, was not found")
  return()
endif()

set(backends ${root}/backends)
if(NOT TARGET kiln_nvidia)
  add_subdirectory(${backends}/nvidia nvidia)
endif()
kiln_add_plugin(cuda
  SOURCES ${backends}/cuda/backend.cpp ${backends}/cuda/nvrtc.cpp
  LIBRARIES kiln_nvidia)
kiln_install_plugin(cuda)
