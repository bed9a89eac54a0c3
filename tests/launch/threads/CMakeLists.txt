# libkiln's sources, the recorder and one test, under ThreadSanitizer.
include(CheckCXXSourceRuns)
set(CMAKE_REQUIRED_FLAGS -fsanitize=thread)
check_cxx_source_runs("int main() {}" KILN_THREAD_SANITIZER_RUNS)
if(NOT KILN_THREAD_SANITIZER_RUNS)
  message(STATUS "kiln: left out the threads test: ThreadSanitizer does not run here")
  return()
endif()

get_target_property(sources kiln SOURCES)
list(FILTER sources EXCLUDE REGEX "c_api/")
# The rest of the SDK is generators, which keep no state.
get_target_property(sdk_sources kiln_sdk SOURCES)
list(FILTER sdk_sources INCLUDE REGEX "runtime/|ops/[a-z_]+.cpp")
list(APPEND sources ${sdk_sources})
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/core/)

add_executable(kiln-threads-test threads_test.cpp ../../support/environment.cpp ${sources})
kiln_set_defaults(kiln-threads-test)
target_include_directories(kiln-threads-test PRIVATE
  .. ../.. $<TARGET_PROPERTY:kiln,INCLUDE_DIRECTORIES>)
target_compile_definitions(kiln-threads-test PRIVATE
  $<TARGET_PROPERTY:kiln,COMPILE_DEFINITIONS>
  KILN_RECORDER_FOLDER="$<TARGET_FILE_DIR:kiln_sanitized_recorder>")
find_package(Threads REQUIRED)
find_package(yaml-cpp REQUIRED)
target_link_libraries(kiln-threads-test PRIVATE
  kiln::sdk Threads::Threads $<TARGET_NAME_IF_EXISTS:yaml-cpp>
  $<TARGET_NAME_IF_EXISTS:yaml-cpp::yaml-cpp> GTest::gtest_main)

kiln_add_recorder(sanitized_recorder ${CMAKE_CURRENT_BINARY_DIR}/plugins)
add_dependencies(kiln-threads-test kiln_sanitized_recorder)

foreach(target kiln-threads-test kiln_sanitized_recorder)
  target_compile_options(${target} PRIVATE -fsanitize=thread -O0 -g1 -U_FORTIFY_SOURCE)
  target_link_options(${target} PRIVATE -fsanitize=thread)
  # Or the linter would read all these sources twice.
  set_target_properties(${target} PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
endforeach()

add_test(NAME launch.threads COMMAND kiln-threads-test)
set_tests_properties(launch.threads PROPERTIES TIMEOUT 300)
