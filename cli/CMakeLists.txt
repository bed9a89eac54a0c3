find_package(CLI11 2.1 REQUIRED)
find_package(fmt REQUIRED)
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)

add_library(kiln_matrix_files STATIC
  io/claims.cpp
  io/input.cpp
  io/messages.cpp
  matrix_files/labels.cpp
  matrix_files/matrix_file.cpp
  matrix_files/matrix_market.cpp
  matrix_files/npy.cpp
  matrix_files/numbers.cpp
  matrix_files/table.cpp
  matrix_files/text_file.cpp)
kiln_set_defaults(kiln_matrix_files)
target_include_directories(kiln_matrix_files PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(kiln_matrix_files PUBLIC kiln::kiln PRIVATE kiln::sdk fmt::fmt)

add_executable(kiln_command
  arguments/grammar.cpp
  arguments/kinds.cpp
  arguments/parser.cpp
  commands/backends.cpp
  commands/bench.cpp
  commands/bench_launch.cpp
  commands/cache.cpp
  commands/gen.cpp
  commands/report.cpp
  commands/run.cpp
  commands/tune.cpp
  harness/cases.cpp
  harness/devices.cpp
  harness/journal.cpp
  harness/measure.cpp
  harness/results.cpp
  harness/score_table.cpp
  harness/sweep.cpp
  io/contents.cpp
  io/file_set.cpp
  io/held_signals.cpp
  io/output.cpp
  json/case_list.cpp
  json/descriptions.cpp
  json/reports.cpp
  json/runs.cpp
  main.cpp
  ops/reduce/cases.cpp
  ops/reduce/operation.cpp
  ops/reduce/run.cpp
  ops/cholesky/cases.cpp
  ops/cholesky/operation.cpp
  ops/cholesky/run.cpp
  ops/element/array_files.cpp
  ops/element/cases.cpp
  ops/element/operation.cpp
  ops/element/run.cpp
  ops/element/saved_function.cpp
  ops/matmul/cases.cpp
  ops/matmul/operation.cpp
  ops/matmul/run.cpp
  ops/operands.cpp)
kiln_set_defaults(kiln_command)
# The work is in libkiln and the matrix files. Optimising the rest would double the time to build it.
target_compile_options(kiln_command PRIVATE -O0 -U_FORTIFY_SOURCE)
set_target_properties(kiln_command PROPERTIES OUTPUT_NAME kiln)
target_link_libraries(kiln_command PRIVATE
  kiln::kiln kiln::sdk kiln_matrix_files CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json
  Threads::Threads)
add_subdirectory(report)

# `kiln bench matmul` finds the example operators here, starting from the parent of its own folder.
set(example_folder share/kiln/operators)
target_compile_definitions(kiln_command PRIVATE
  KILN_EXAMPLE_FOLDER="${example_folder}" KILN_VERSION="${PROJECT_VERSION}")
file(GLOB examples CONFIGURE_DEPENDS
  ${PROJECT_SOURCE_DIR}/examples/operators/*.mtx ${PROJECT_SOURCE_DIR}/examples/operators/*.json)
foreach(file IN LISTS examples)
  get_filename_component(name ${file} NAME)
  configure_file(${file} ${PROJECT_BINARY_DIR}/${example_folder}/${name} COPYONLY)
endforeach()
