# A user's project, in C alone and with settings of its own, that fetches kiln from KILN_URL.
cmake_minimum_required(VERSION 3.22)
project(fetched LANGUAGES C)
set(CMAKE_DEBUG_POSTFIX d)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY_DEBUG ${PROJECT_BINARY_DIR}/libraries)

function(read_settings result)
  foreach(name IN ITEMS BUILD_TYPE C_FLAGS CXX_STANDARD EXE_LINKER_FLAGS INSTALL_PREFIX INSTALL_RPATH
      LIBRARY_OUTPUT_DIRECTORY MODULE_PATH POSITION_INDEPENDENT_CODE RUNTIME_OUTPUT_DIRECTORY)
    list(APPEND settings "${name}=${CMAKE_${name}}")
  endforeach()
  foreach(name IN ITEMS COMPILE_DEFINITIONS COMPILE_OPTIONS INCLUDE_DIRECTORIES LINK_OPTIONS)
    get_directory_property(value ${name})
    list(APPEND settings "${name}=${value}")
  endforeach()
  set(${result} "${settings}" PARENT_SCOPE)
endfunction()

# Its own fmt, which it does not export. An installed library spares building one.
find_path(FMT_HEADERS fmt/format.h REQUIRED)
find_library(FMT_LIBRARY fmt REQUIRED)
add_library(fmt INTERFACE)
add_library(fmt::fmt ALIAS fmt)
target_include_directories(fmt SYSTEM INTERFACE ${FMT_HEADERS})
target_link_libraries(fmt INTERFACE ${FMT_LIBRARY})

read_settings(before)
include(FetchContent)
FetchContent_Declare(kiln GIT_REPOSITORY ${KILN_URL} GIT_TAG ${KILN_COMMIT})
FetchContent_MakeAvailable(kiln)
read_settings(after)

if(NOT after STREQUAL before)
  message(FATAL_ERROR "kiln changed the settings from ${before} to ${after}")
endif()
if(TARGET kiln_command OR TARGET kiln_test_support OR EXISTS ${PROJECT_BINARY_DIR}/CPackConfig.cmake)
  message(FATAL_ERROR "kiln added more than its core and plugins")
endif()

add_executable(product product.c)
target_link_libraries(product PRIVATE kiln::kiln)
set_target_properties(product PROPERTIES INSTALL_RPATH $ORIGIN/../${CMAKE_INSTALL_LIBDIR})
install(TARGETS product)
