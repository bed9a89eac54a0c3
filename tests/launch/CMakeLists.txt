# kiln_add_recorder(<name> <folder>): the recorder plugin, where no user's search finds it.
function(kiln_add_recorder name folder)
  kiln_add_plugin(${name} SOURCES ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/recorder/backend.cpp)
  target_compile_options(kiln_${name} PRIVATE -O0 -U_FORTIFY_SOURCE)
  set_target_properties(kiln_${name} PROPERTIES
    OUTPUT_NAME kiln_recorder LIBRARY_OUTPUT_DIRECTORY ${folder})
endfunction()

kiln_add_recorder(recorder ${CMAKE_CURRENT_BINARY_DIR}/plugins)

kiln_add_test_program(kiln-launch-tests
  SOURCES bad_input_test.cpp capture_test.cpp config_test.cpp cost_test.cpp heap.cpp opencl_test.cpp
          rebind_test.cpp tuning_memory_test.cpp workspace_test.cpp
  LIBRARIES GTest::gtest_main)
target_compile_definitions(kiln-launch-tests PRIVATE
  KILN_RECORDER_FOLDER="$<TARGET_FILE_DIR:kiln_recorder>")
target_include_directories(kiln-launch-tests PRIVATE ${PROJECT_SOURCE_DIR}/core/src)
add_dependencies(kiln-launch-tests kiln_recorder)
find_package(OpenCL 1.2 QUIET)
if(OpenCL_FOUND)
  target_sources(kiln-launch-tests PRIVATE opencl_event_test.cpp)
  target_link_libraries(kiln-launch-tests PRIVATE OpenCL::OpenCL)
endif()
kiln_discover_tests(kiln-launch-tests launch)

if(TARGET kiln_ptx_backend)
  kiln_add_test_program(kiln-launch-gpu-tests
    SOURCES gpu_interop_test.cpp gpu_launch_test.cpp
    LIBRARIES kiln_ptx_backend GTest::gtest_main)
  add_dependencies(kiln-launch-gpu-tests kiln_ptx)
  kiln_discover_tests(kiln-launch-gpu-tests launch)
endif()

if(KILN_BUILD_LONG_TESTS)
  add_subdirectory(threads)
endif()
