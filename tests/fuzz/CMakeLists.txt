# libFuzzer targets for the parsers that kiln has of its own. A project apart, since it needs Clang:
#   cmake -S tests/fuzz -B build/fuzz -DCMAKE_CXX_COMPILER=clang++-19 && cmake --build build/fuzz
#   mkdir found && build/fuzz/fuzz-matrix_file -max_total_time=60 found tests/fuzz/seeds/matrix_file
cmake_minimum_required(VERSION 3.22)
project(kiln_fuzz LANGUAGES CXX)

find_package(fmt 9 REQUIRED)
cmake_path(SET root NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)

function(add_fuzzer name)
  set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
  add_executable(fuzz-${name} ${name}.cpp ${ARGN})
  set_target_properties(fuzz-${name} PROPERTIES CXX_STANDARD 20 UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
  target_include_directories(fuzz-${name} PRIVATE ${root}/cli ${root}/core/include ${root}/core/src)
  target_compile_definitions(fuzz-${name} PRIVATE _GLIBCXX_ASSERTIONS)
  target_compile_options(fuzz-${name} PRIVATE -gline-tables-only ${sanitizers})
  target_link_options(fuzz-${name} PRIVATE ${sanitizers})
  target_link_libraries(fuzz-${name} PRIVATE fmt::fmt)
endfunction()

file(GLOB readers ${root}/cli/matrix_files/*.cpp)
add_fuzzer(matrix_file ${readers} ${root}/cli/io/input.cpp ${root}/cli/io/messages.cpp
  ${root}/core/src/plans/operator.cpp)
add_fuzzer(variant_name ${root}/core/src/tuning/variant.cpp)
add_fuzzer(wire_record)
