# A user's project in Fortran, against an installed kiln.
cmake_minimum_required(VERSION 3.22)
project(solver LANGUAGES Fortran)

find_package(kiln REQUIRED)
add_executable(product product.f90)
target_link_libraries(product PRIVATE kiln::fortran)
