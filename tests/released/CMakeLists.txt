# Programs and stored data of earlier releases. See README.md.

function(kiln_add_released_test name)
  add_test(NAME released.${name} COMMAND ${ARGN})
  set(environment
    KILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/cache
    KILN_PLUGIN_PATH=$<TARGET_FILE_DIR:kiln_example>
    PYTHONPATH=${PROJECT_BINARY_DIR}/python)
  set_tests_properties(released.${name} PROPERTIES
    SKIP_RETURN_CODE 77 TIMEOUT 300 ENVIRONMENT "${environment}")
endfunction()

set(folder ${CMAKE_CURRENT_SOURCE_DIR}/1.0)

if(TARGET kiln_command)
  foreach(script IN ITEMS command config results store)
    kiln_add_released_test(1.0.${script} ${folder}/${script}.sh $<TARGET_FILE:kiln_command>)
  endforeach()
endif()

if(KILN_BUILD_PYTHON)
  find_package(Python 3.11 REQUIRED COMPONENTS Interpreter)
  kiln_add_released_test(1.0.python
    ${Python_EXECUTABLE} -m pytest -q -rs -p no:cacheprovider ${folder}/client.py)
endif()

function(kiln_add_released_client name source)
  add_executable(kiln-released-${name} ${source})
  kiln_set_defaults(kiln-released-${name})
  target_compile_options(kiln-released-${name} PRIVATE -O0 -U_FORTIFY_SOURCE)
  target_link_libraries(kiln-released-${name} PRIVATE kiln::kiln ${ARGN})
  kiln_add_released_test(${name} kiln-released-${name})
endfunction()

kiln_add_released_client(1.0.builder ${folder}/builder_client.cpp kiln::builder)

# A term's key follows the order in which the compiler evaluates operands, which C++ leaves open.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  kiln_add_released_client(1.0.terms ${folder}/terms.cpp kiln::builder)
  file(COPY ${folder}/terms/tuning DESTINATION ${CMAKE_CURRENT_BINARY_DIR}/terms)
  set_property(TEST released.1.0.terms APPEND PROPERTY
    ENVIRONMENT KILN_CACHE_DIR=${CMAKE_CURRENT_BINARY_DIR}/terms)
endif()

# These two bring an OpenCL context of their own.
find_package(OpenCL 1.2 QUIET)
if(OpenCL_FOUND)
  kiln_add_released_client(1.0.cpp ${folder}/client.cpp OpenCL::OpenCL)
  kiln_add_released_client(1.0.c ${folder}/client.c OpenCL::OpenCL)
endif()
