find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
find_package(nanobind REQUIRED CONFIG)
find_package(fmt 9 REQUIRED)

nanobind_add_module(kiln_python NB_STATIC NB_SUPPRESS_WARNINGS
  src/convert.cpp src/device.cpp src/element.cpp src/kernel.cpp src/memory.cpp src/module.cpp
  src/operations.cpp src/plan.cpp src/shortcuts.cpp src/stream.cpp src/view.cpp)
kiln_set_defaults(kiln_python)
target_compile_definitions(kiln_python PRIVATE KILN_VERSION="${PROJECT_VERSION}")
target_link_libraries(kiln_python PRIVATE kiln::kiln fmt::fmt)
set_target_properties(kiln_python PROPERTIES
  OUTPUT_NAME _core LIBRARY_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/kiln)
set_target_properties(nanobind-static PROPERTIES EXPORT_COMPILE_COMMANDS OFF)  # Not ours to lint.

# Links to the sources make this folder of the build tree a place to import kiln from.
set(package ${CMAKE_CURRENT_SOURCE_DIR}/kiln)
file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${package} ${package}/*)
list(REMOVE_ITEM sources __pycache__)
file(MAKE_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/kiln)
foreach(name IN LISTS sources)
  file(CREATE_LINK ${package}/${name} ${CMAKE_CURRENT_BINARY_DIR}/kiln/${name} SYMBOLIC)
endforeach()

if(SKBUILD)
  include(Wheel.cmake)
endif()
