if(NOT TARGET kiln_matrix_files)
  return()
endif()
find_package(nlohmann_json 3.11 REQUIRED)
find_package(Threads REQUIRED)

kiln_add_test_program(kiln-conformance
  SOURCES contract_test.cpp faults_test.cpp main.cpp subject.cpp sweep_test.cpp
  LIBRARIES kiln_matrix_files nlohmann_json::nlohmann_json Threads::Threads)

set(examples --cases=${PROJECT_SOURCE_DIR}/examples/operators/cases.json)
kiln_discover_tests(kiln-conformance opencl --backend=opencl --also-config=gpu ${examples})
# A second discovery of one program would overwrite the first's list.
add_test(NAME ptx.conformance COMMAND kiln-conformance --backend=ptx ${examples})
set_tests_properties(ptx.conformance PROPERTIES SKIP_RETURN_CODE 77
  ENVIRONMENT KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
