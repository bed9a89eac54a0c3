# A user's project, which scripts/separate-builds.sh builds against an installed kiln.
cmake_minimum_required(VERSION 3.22)
project(user LANGUAGES CXX)

find_package(kiln REQUIRED)
add_executable(user main.cpp)
target_link_libraries(user PRIVATE kiln::kiln)
add_executable(writer writer.cpp)
target_link_libraries(writer PRIVATE kiln::builder)
