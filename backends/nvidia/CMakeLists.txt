# The driver wrapper. It needs the toolkit's headers, and links none of its libraries.
add_library(kiln_nvidia STATIC
  architecture.cpp capture.cpp device.cpp driver.cpp kernel.cpp module.cpp ptxas_report.cpp
  stream.cpp toolkit.cpp)
kiln_set_defaults(kiln_nvidia)
target_include_directories(kiln_nvidia PUBLIC ..)
target_include_directories(kiln_nvidia SYSTEM PUBLIC ${CUDAToolkit_INCLUDE_DIRS})
# A build for other machines sets this to nothing.
if(NOT DEFINED KILN_CUDA_LIBRARY_DIR)
  set(KILN_CUDA_LIBRARY_DIR ${CUDAToolkit_LIBRARY_DIR})
endif()
target_compile_definitions(kiln_nvidia PRIVATE KILN_CUDA_LIBRARY_DIR="${KILN_CUDA_LIBRARY_DIR}")
target_link_libraries(kiln_nvidia PUBLIC kiln::sdk)
