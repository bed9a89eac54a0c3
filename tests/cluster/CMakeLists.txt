kiln_add_test_program(kiln-cluster-tests SOURCES ranks_test.cpp shared_cache_test.cpp
  LIBRARIES GTest::gtest_main)
target_compile_definitions(kiln-cluster-tests PRIVATE
  KILN_EXAMPLE_FOLDER="$<TARGET_FILE_DIR:kiln_example>")
add_dependencies(kiln-cluster-tests kiln_example)
kiln_discover_tests(kiln-cluster-tests cluster)

set(MPI_CXX_SKIP_MPICXX ON)
find_package(MPI QUIET COMPONENTS CXX)
set(command "")
if(MPI_CXX_FOUND)
  add_executable(kiln-mpi ${PROJECT_SOURCE_DIR}/examples/mpi.cpp)
  kiln_set_defaults(kiln-mpi)
  target_link_libraries(kiln-mpi PRIVATE kiln::kiln MPI::MPI_CXX)
  set(command ${MPIEXEC_EXECUTABLE} $<TARGET_FILE:kiln-mpi>)
endif()
add_test(NAME example.mpi COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/mpi.sh ${command})
set_tests_properties(example.mpi PROPERTIES SKIP_RETURN_CODE 77 TIMEOUT 300)
