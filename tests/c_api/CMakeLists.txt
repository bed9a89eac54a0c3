function(kiln_add_c_program name)
  add_executable(${name} ${ARGN})
  set_target_properties(${name} PROPERTIES C_STANDARD 99 C_STANDARD_REQUIRED ON C_EXTENSIONS OFF)
  target_compile_options(${name} PRIVATE -Wall -Wextra -pedantic -Wno-missing-field-initializers
    $<$<BOOL:${KILN_WERROR}>:-Werror>)
  target_link_libraries(${name} PRIVATE kiln::kiln)
endfunction()

function(kiln_add_c_test name)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES SKIP_RETURN_CODE 3 TIMEOUT 300
    ENVIRONMENT KILN_CACHE_DIR=${PROJECT_BINARY_DIR}/test-cache)
endfunction()

add_test(NAME libkiln.exports COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/exports.sh $<TARGET_FILE:kiln>)

kiln_add_c_program(kiln-product-c ${PROJECT_SOURCE_DIR}/examples/product.c)
kiln_add_c_test(example.product-c kiln-product-c)
kiln_add_c_program(kiln-stiffness-c ${PROJECT_SOURCE_DIR}/examples/stiffness.c)
kiln_add_c_test(example.stiffness-c kiln-stiffness-c WORKING_DIRECTORY ${PROJECT_SOURCE_DIR})

kiln_add_c_program(kiln-c-tests
  bad_input_test.c check.c elements_test.c layout_test.c lifetime_test.c main.c operations_test.c)
target_compile_definitions(kiln-c-tests PRIVATE
  KILN_MIX_FUNCTION="${PROJECT_SOURCE_DIR}/tests/support/mix.kiln")
foreach(backend IN ITEMS opencl ptx cuda hip cpu)
  kiln_add_c_test(c.${backend} kiln-c-tests ${backend})
endforeach()

find_package(OpenCL 1.2 QUIET)
if(OpenCL_FOUND)
  kiln_add_c_program(kiln-c-opencl-test check.c opencl_test.c)
  target_link_libraries(kiln-c-opencl-test PRIVATE OpenCL::OpenCL)
  kiln_add_c_test(c.in-opencl-program kiln-c-opencl-test)
endif()

if(TARGET kiln_ptx)
  find_package(CUDAToolkit REQUIRED)
  kiln_add_c_program(kiln-c-cuda-test check.c cuda_test.c)
  target_link_libraries(kiln-c-cuda-test PRIVATE CUDA::cudart_static ${CMAKE_DL_LIBS})
  kiln_add_c_test(c.in-cuda-program kiln-c-cuda-test)
endif()
