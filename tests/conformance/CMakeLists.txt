if(NOT TARGET kiln_matrix_files)
  return()
endif()
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)

kiln_add_test_program(kiln-conformance
  SOURCES contract_test.cpp faults_test.cpp main.cpp subject.cpp sweep_test.cpp
          reduce_faults_test.cpp reduce_subject.cpp reduce_test.cpp
          builder_arithmetic_test.cpp builder_functions_test.cpp builder_term_test.cpp
          builder_test.cpp builder_variables_test.cpp
          cholesky_test.cpp guarded_systems.cpp lapack.cpp
          chain_test.cpp draw.cpp element_test.cpp layouts_test.cpp property_test.cpp
  LIBRARIES kiln::builder kiln::sdk kiln_matrix_files nlohmann_json::nlohmann_json Threads::Threads
            kiln_element_checks ${CMAKE_DL_LIBS})

set(examples --cases=${PROJECT_SOURCE_DIR}/examples/operators/cases.json)
kiln_discover_tests(kiln-conformance opencl --backend=opencl --also-config=gpu ${examples})
# A second discovery of one program would overwrite the first's list.
foreach(backend IN ITEMS ptx cuda hip cpu)
  add_test(NAME ${backend}.conformance COMMAND kiln-conformance --backend=${backend} ${examples})
  set_tests_properties(${backend}.conformance PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 1800
    ENVIRONMENT KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
endforeach()
# For the quick tests. PoCL would take half a minute to compile these.
foreach(backend IN ITEMS ptx cuda hip cpu)
  add_test(NAME ${backend}.small-cases COMMAND kiln-conformance --backend=${backend}
    --gtest_filter=*.SmallCaseOfEachFamily:ElementKernels.Hexahedra*)
  set_tests_properties(${backend}.small-cases PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300
    ENVIRONMENT KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
endforeach()
