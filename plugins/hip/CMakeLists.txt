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

set(backends ${PROJECT_SOURCE_DIR}/backends)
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
endif()

kiln_add_plugin(hip SOURCES ${sources} CONFIGS ${PROJECT_SOURCE_DIR}/configs/hip LIBRARIES ${libraries})
string(TOUPPER ${KILN_HIP_PLATFORM} platform)
target_compile_definitions(kiln_hip PRIVATE __HIP_PLATFORM_${platform}__)
target_include_directories(kiln_hip PRIVATE ${backends})
target_include_directories(kiln_hip SYSTEM PRIVATE ${KILN_HIP_INCLUDE_DIR})
