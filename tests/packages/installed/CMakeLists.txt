# A user's project in one language, C or CXX, against an installed kiln.
cmake_minimum_required(VERSION 3.22)
project(installed LANGUAGES ${LANGUAGE})

find_package(kiln 2.0 REQUIRED)
add_executable(product product.c product.cpp)  # CMake skips the other language's file.
target_link_libraries(product PRIVATE kiln::kiln)
