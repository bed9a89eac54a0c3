# libkiln's sources, the recorder and one test, under ThreadSanitizer. Most of a build's time goes
# into the same headers and templates again and again, so the sources are joined into a few units.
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
list(FILTER sdk_sources INCLUDE REGEX "runtime/|portable")
list(APPEND sources ${sdk_sources})
list(TRANSFORM sources PREPEND ${PROJECT_SOURCE_DIR}/core/)

# Files in one unit cannot repeat each other's private names. Operations would, and the store does.
foreach(source IN LISTS sources)
  set(unit common)
  if(source MATCHES "plans/([a-z]+)_(plan|problem|scratch)|tuning/(store)")
    set(unit ${CMAKE_MATCH_1}${CMAKE_MATCH_3})
  endif()
  set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unit})
endforeach()

add_executable(kiln-threads-test threads_test.cpp ../../support/environment.cpp ${sources})
kiln_set_defaults(kiln-threads-test)
target_include_directories(kiln-threads-test PRIVATE
  .. ../.. $<TARGET_PROPERTY:kiln,INCLUDE_DIRECTORIES>)
target_compile_definitions(kiln-threads-test PRIVATE
  $<TARGET_PROPERTY:kiln,COMPILE_DEFINITIONS>
  KILN_RECORDER_FOLDER="$<TARGET_FILE_DIR:kiln_sanitized_recorder>")
set_target_properties(kiln-threads-test PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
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
