find_package(GTest 1.11 REQUIRED)
include(GoogleTest)

# The time goes into compiling and running kernels, so optimising the tests would only slow the build.
function(kiln_add_test_program name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name} ${arg_SOURCES})
  kiln_set_defaults(${name})
  target_compile_options(${name} PRIVATE -O0 -U_FORTIFY_SOURCE)
  target_link_libraries(${name} PRIVATE kiln_test_support ${arg_LIBRARIES})
endfunction()

# kiln_discover_tests(<program> <prefix> [<argument>...]). No test touches the user's own cache.
function(kiln_discover_tests program prefix)
  gtest_discover_tests(${program} TEST_PREFIX ${prefix}. EXTRA_ARGS ${ARGN}
    DISCOVERY_MODE PRE_TEST
    PROPERTIES TIMEOUT 900 ENVIRONMENT KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
endfunction()

add_subdirectory(support)
add_subdirectory(elements)
add_subdirectory(unit)
add_subdirectory(api)
add_subdirectory(builder)
add_subdirectory(tracer)
add_subdirectory(launch)
add_subdirectory(conformance)
add_subdirectory(plugins)
add_subdirectory(emulator)
add_subdirectory(cli)
if(KILN_BUILD_PYTHON)
  add_subdirectory(python)
endif()
add_subdirectory(c_api)
add_subdirectory(cluster)
add_subdirectory(packages)
add_subdirectory(released)
add_subdirectory(manual)
add_subdirectory(fuzz)

foreach(example heat product tutorial)
  add_executable(kiln-${example} ${PROJECT_SOURCE_DIR}/examples/${example}.cpp)
  kiln_set_defaults(kiln-${example})
  target_link_libraries(kiln-${example} PRIVATE kiln::kiln)
  add_test(NAME example.${example} COMMAND kiln-${example})
  set_tests_properties(example.${example} PROPERTIES SKIP_RETURN_CODE 3
    ENVIRONMENT KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
endforeach()
target_link_libraries(kiln-tutorial PRIVATE kiln::builder)
