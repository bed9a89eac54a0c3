cmake_minimum_required(VERSION 3.22)
if(CMAKE_SOURCE_DIR STREQUAL CMAKE_CURRENT_SOURCE_DIR)
  project(kiln_hip LANGUAGES CXX)
  include(../Standalone.cmake)
endif()
get_filename_component(root ../.. ABSOLUTE)

set(KILN_HIP_PLATFORM amd CACHE STRING "The GPUs that the hip plugin is for: amd or nvidia")
if(NOT KILN_HIP_PLATFORM MATCHES "^(amd|nvidia)$")
  message(FATAL_ERROR "KILN_HIP_PLATFORM is '${KILN_HIP_PLATFORM}', but must be amd or nvidia")
endif()

# Only the headers: HIP's own CMake package would ask for its compiler and link its library.
find_path(KILN_HIP_INCLUDE_DIR hip/hiprtc.h HINTS ENV ROCM_PATH PATHS /opt/rocm PATH_SUFFIXES include)
if(NOT KILN_HIP_INCLUDE_DIR)
  kiln_leave_out(hip "the HIP headers were not found")
  return()
endif()

# A compiler with a sysroot of its own, as conda's has, does not see those in /usr/include.
include(CheckCXXSourceCompiles)
set(CMAKE_REQUIRED_INCLUDES ${KILN_HIP_INCLUDE_DIR})
check_cxx_source_compiles("#if __has_include(<hip/hiprtc.h>)\n int main() {}\n #endif"
  KILN_HIP_HEADERS_SEEN)
if(NOT KILN_HIP_HEADERS_SEEN)
  unset(KILN_HIP_HEADERS_SEEN CACHE)
  kiln_leave_out(hip "this compiler cannot use the HIP headers in ${KILN_HIP_INCLUDE_DIR}")
  return()
endif()

set(backends ${root}/backends)
set(sources api.cpp backend.cpp compile.cpp device.cpp module.cpp stream.cpp
  ${KILN_HIP_PLATFORM}/api.cpp ${KILN_HIP_PLATFORM}/platform.cpp)
list(TRANSFORM sources PREPEND ${backends}/hip/)
set(libraries "")

if(KILN_HIP_PLATFORM STREQUAL nvidia)
  find_package(CUDAToolkit 12.4 REQUIRED)
  if(NOT TARGET kiln_nvidia)
    add_subdirectory(${backends}/nvidia nvidia)
  endif()
  list(APPEND sources ${backends}/cuda/nvrtc.cpp)
  set(libraries kiln_nvidia CUDA::cudart_static)
else()
  list(APPEND sources ${backends}/hip/amd/abi.cpp ${backends}/hip/amd/libraries.cpp)
endif()

kiln_add_plugin(hip SOURCES ${sources} LIBRARIES ${libraries})
string(TOUPPER ${KILN_HIP_PLATFORM} platform)
target_compile_definitions(kiln_hip PRIVATE __HIP_PLATFORM_${platform}__)
target_include_directories(kiln_hip PRIVATE ${backends})
target_include_directories(kiln_hip SYSTEM PRIVATE ${KILN_HIP_INCLUDE_DIR})
kiln_install_plugin(hip)
