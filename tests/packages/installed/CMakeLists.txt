# A user's project in one language, C or CXX, against an installed kiln.
cmake_minimum_required(VERSION 3.22)
project(installed LANGUAGES ${LANGUAGE})

find_package(kiln 2.0 REQUIRED)
# CMake skips the other language's files.
add_executable(product product.c product.cpp)
add_executable(elements stiffness.c springs.cpp)
target_link_libraries(product PRIVATE kiln::kiln)
target_link_libraries(elements PRIVATE kiln::kiln)
