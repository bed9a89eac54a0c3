find_package(CUDAToolkit 12.4 QUIET)
if(CUDAToolkit_FOUND)
  find_file(KILN_NVJITLINK_HEADER nvJitLink.h PATHS ${CUDAToolkit_INCLUDE_DIRS} NO_DEFAULT_PATH)
endif()
if(NOT CUDAToolkit_FOUND OR NOT KILN_NVJITLINK_HEADER)
  kiln_leave_out(ptx "the CUDA Toolkit, 12.4 or later, was not found")
  return()
endif()

if(NOT TARGET kiln_nvidia)
  add_subdirectory(${PROJECT_SOURCE_DIR}/backends/nvidia nvidia)
endif()
add_subdirectory(${PROJECT_SOURCE_DIR}/backends/ptx backend)
kiln_add_plugin(ptx
  SOURCES ${PROJECT_SOURCE_DIR}/backends/ptx/backend.cpp
  CONFIGS ${PROJECT_SOURCE_DIR}/configs/ptx
  LIBRARIES kiln_ptx_backend)
