# These plugins lie where no user's search finds them.
add_subdirectory(${PROJECT_SOURCE_DIR}/plugins/example example)
kiln_add_plugin(throwing SOURCES throwing_plugin.cpp)
add_library(kiln_altered MODULE altered_plugin.cpp)
kiln_set_defaults(kiln_altered)
target_link_libraries(kiln_altered PRIVATE kiln::sdk)
set_target_properties(kiln_throwing kiln_altered PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
foreach(target IN ITEMS kiln_example kiln_throwing)
  target_compile_options(${target} PRIVATE -O0 -U_FORTIFY_SOURCE)
endforeach()

kiln_add_test_program(kiln_plugin_tests SOURCES cholesky_spill_test.cpp compile_test.cpp faults_test.cpp
  LIBRARIES GTest::gtest_main)
target_compile_definitions(kiln_plugin_tests PRIVATE
  KILN_ALTERED_PLUGIN="$<TARGET_FILE:kiln_altered>"
  KILN_EXAMPLE_PLUGIN="$<TARGET_FILE:kiln_example>"
  KILN_THROWING_PLUGIN="$<TARGET_FILE:kiln_throwing>"
  KILN_LIBRARY="$<TARGET_FILE:kiln>")
add_dependencies(kiln_plugin_tests kiln_altered kiln_example kiln_throwing)
kiln_discover_tests(kiln_plugin_tests plugins)

kiln_add_test_program(kiln_source_tests SOURCES users_source_test.cpp LIBRARIES GTest::gtest_main)
kiln_discover_tests(kiln_source_tests plugins)

if(TARGET kiln_ptx)
  find_package(CUDAToolkit REQUIRED)
  add_library(kiln_mock_driver SHARED mock_driver/defaults.cpp mock_driver/gpus.cpp)
  target_compile_features(kiln_mock_driver PRIVATE cxx_std_20)
  target_include_directories(kiln_mock_driver PRIVATE ${PROJECT_SOURCE_DIR}/backends)
  target_include_directories(kiln_mock_driver SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  set_target_properties(kiln_mock_driver PROPERTIES OUTPUT_NAME cuda SOVERSION 1
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock_driver)

  kiln_add_test_program(kiln_auto_tests SOURCES mock_driver/auto_test.cpp LIBRARIES GTest::gtest_main)
  target_compile_definitions(kiln_auto_tests PRIVATE
    KILN_EXAMPLE_FOLDER="$<TARGET_FILE_DIR:kiln_example>")
  add_dependencies(kiln_auto_tests kiln_example kiln_mock_driver)
  add_test(NAME mock-driver.auto COMMAND kiln_auto_tests)
  add_test(NAME mock-driver.source COMMAND kiln_source_tests --gtest_filter=*/cuda:Cuda*:Ptx*)
  set_tests_properties(mock-driver.auto mock-driver.source PROPERTIES
    ENVIRONMENT "KILN_TEST_GPUS=H;KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache"
    ENVIRONMENT_MODIFICATION LD_LIBRARY_PATH=path_list_prepend:$<TARGET_FILE_DIR:kiln_mock_driver>)
endif()

if(TARGET kiln_hip AND KILN_HIP_PLATFORM STREQUAL amd)
  foreach(release IN ITEMS 5 6 7)
    set(mock kiln_mock_rocm${release})
    add_library(${mock} SHARED mock_rocm/defaults.cpp mock_rocm/gpu.cpp)
    target_compile_features(${mock} PRIVATE cxx_std_20)
    target_compile_definitions(${mock} PRIVATE __HIP_PLATFORM_AMD__ KILN_RELEASE=${release})
    target_include_directories(${mock} PRIVATE ${PROJECT_SOURCE_DIR}/backends)
    target_include_directories(${mock} SYSTEM PRIVATE ${KILN_HIP_INCLUDE_DIR})
    set_target_properties(${mock} PROPERTIES OUTPUT_NAME amdhip64 SOVERSION ${release}
      LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/mock_rocm/${release}/lib)
  endforeach()
  add_test(NAME hip.releases COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/rocm_releases.sh
    $<TARGET_FILE:kiln_command> ${CMAKE_CURRENT_BINARY_DIR}/mock_rocm)
endif()

if(TARGET kiln_cpu)
  find_package(Boost 1.74 REQUIRED CONFIG)
  kiln_add_test_program(kiln_cpu_tests
    SOURCES cpu_elements_test.cpp cpu_test.cpp ${PROJECT_SOURCE_DIR}/backends/cpu/host.cpp
    LIBRARIES kiln::sdk kiln_element_checks Boost::headers GTest::gtest_main)
  target_include_directories(kiln_cpu_tests PRIVATE ${PROJECT_SOURCE_DIR}/backends)
  target_compile_definitions(kiln_cpu_tests PRIVATE KILN_EXAMPLE_FOLDER="$<TARGET_FILE_DIR:kiln_example>")
  add_dependencies(kiln_cpu_tests kiln_cpu kiln_example)
  kiln_discover_tests(kiln_cpu_tests cpu)
endif()

foreach(name IN ITEMS ptx cuda hip opencl cpu example)
  if(TARGET kiln_${name})
    add_test(NAME ${name}.exports
      COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh $<TARGET_FILE:kiln_${name}>)
  endif()
endforeach()

if(NOT TARGET kiln-conformance)
  return()
endif()

add_test(NAME example.conformance COMMAND kiln-conformance --backend=example
  --cases=${PROJECT_SOURCE_DIR}/examples/operators/cases.json)
set_tests_properties(example.conformance PROPERTIES TIMEOUT 900
  ENVIRONMENT "KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;KILN_PLUGIN_PATH=$<TARGET_FILE_DIR:kiln_example>")

add_test(NAME example.bench-launch COMMAND kiln_command bench launch -b example)
set_tests_properties(example.bench-launch PROPERTIES
  ENVIRONMENT "KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;KILN_PLUGIN_PATH=$<TARGET_FILE_DIR:kiln_example>")

if(TARGET kiln_cpu)
  find_program(KILN_CLANG NAMES clang clang-22)
  add_test(NAME cpu.neon
    COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/neon.sh $<TARGET_FILE:kiln_command> ${KILN_CLANG})
  # The other compiler and the narrower registers, on a kernel of each kind.
  add_test(NAME cpu.clang-avx2 COMMAND kiln-conformance --backend=cpu
    --gtest_filter=Contract.FusedSum:*.SmallCaseOfEachFamily:Arithmetic.F32:Built.Widens*)
  set_tests_properties(cpu.neon cpu.clang-avx2 PROPERTIES SKIP_RETURN_CODE 77
    ENVIRONMENT "KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache;KILN_CC=${KILN_CLANG};KILN_CPU_ARCH=avx2")
endif()

if(TARGET kiln_opencl)
  find_library(KILN_OCLGRIND_LIBRARY oclgrind-rt PATH_SUFFIXES oclgrind)
  add_test(NAME oclgrind.conformance COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/oclgrind.sh
    ${KILN_OCLGRIND_LIBRARY} $<TARGET_FILE:kiln-conformance>)
  set_tests_properties(oclgrind.conformance PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
endif()
