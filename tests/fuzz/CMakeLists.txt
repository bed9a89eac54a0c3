# kiln-fuzz holds every fuzz target. With KILN_FUZZ it is a libFuzzer program, which scripts/fuzz.sh
# builds and runs. Otherwise it only replays the seeds, as a test.
option(KILN_FUZZ "Link kiln-fuzz with libFuzzer, which needs Clang" OFF)
if(NOT TARGET kiln_command)
  return()
endif()
find_package(Boost REQUIRED CONFIG)
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)

# libkiln hides its parsers and the command is no library, so this takes their objects.
add_library(kiln_internals STATIC $<TARGET_OBJECTS:kiln> $<TARGET_OBJECTS:kiln_command>
  $<TARGET_OBJECTS:kiln_matrix_files> $<TARGET_OBJECTS:kiln_test_support>)
set_target_properties(kiln_internals PROPERTIES LINKER_LANGUAGE CXX)
target_include_directories(kiln_internals INTERFACE .. ${PROJECT_SOURCE_DIR}/cli)
target_link_libraries(kiln_internals INTERFACE kiln::sdk Boost::headers Threads::Threads GTest::gmock
  $<TARGET_NAME_IF_EXISTS:yaml-cpp> $<TARGET_NAME_IF_EXISTS:yaml-cpp::yaml-cpp>)

set(targets cache_entry case_list compiler_output config device_name element_function
  matrix_file results tuning_record variant_name wire_record)
list(TRANSFORM targets APPEND .cpp OUTPUT_VARIABLE sources)
set(backends ${PROJECT_SOURCE_DIR}/backends)
add_executable(kiln-fuzz ${sources} target.cpp
  ${backends}/nvidia/architecture.cpp ${backends}/nvidia/ptxas_report.cpp)
kiln_set_defaults(kiln-fuzz)
target_include_directories(kiln-fuzz PRIVATE ${backends})
target_compile_definitions(kiln-fuzz PRIVATE KILN_RECORDER_FOLDER="$<TARGET_FILE_DIR:kiln_recorder>")
target_link_libraries(kiln-fuzz PRIVATE kiln_internals)
add_dependencies(kiln-fuzz kiln_recorder)

if(KILN_FUZZ)
  target_link_options(kiln-fuzz PRIVATE -fsanitize=fuzzer)
  foreach(library IN ITEMS kiln kiln_recorder)  # Clang puts its runtimes only in programs.
    target_link_options(${library} PRIVATE LINKER:-z,undefs)
  endforeach()
  return()
endif()

target_sources(kiln-fuzz PRIVATE replay.cpp)
target_compile_options(kiln-fuzz PRIVATE -O0 -U_FORTIFY_SOURCE)
foreach(name IN LISTS targets)
  add_test(NAME seeds.${name} COMMAND kiln-fuzz ${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name})
  set_tests_properties(seeds.${name} PROPERTIES TIMEOUT 300)
endforeach()
