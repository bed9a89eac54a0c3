# A third-party backend. Copy this folder anywhere: it needs only an installed kiln.
cmake_minimum_required(VERSION 3.22)
project(kiln_example LANGUAGES CXX)

if(NOT TARGET kiln::sdk)
  find_package(kiln REQUIRED)
endif()

kiln_add_plugin(example
  SOURCES backend.cpp compiler.cpp device.cpp module.cpp
  CONFIGS ${CMAKE_CURRENT_SOURCE_DIR}/configs)

if(PROJECT_IS_TOP_LEVEL)
  kiln_install_plugin(example)
endif()
