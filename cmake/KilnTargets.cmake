# Settings that all of kiln's own targets share. Nothing here is global.
function(kiln_set_defaults target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  # Designated initialisers leave members at their defaults on purpose.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wno-missing-field-initializers)
  if(KILN_WERROR)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
  set_target_properties(${target} PROPERTIES
    CXX_EXTENSIONS OFF
    CXX_VISIBILITY_PRESET hidden
    VISIBILITY_INLINES_HIDDEN ON
    POSITION_INDEPENDENT_CODE ON)
  # Dependencies from CMAKE_PREFIX_PATH are off the loader's path. A wheel carries its own.
  if(NOT DEFINED CMAKE_INSTALL_RPATH_USE_LINK_PATH AND NOT SKBUILD)
    set_target_properties(${target} PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  endif()
  if(KILN_UNITY_BUILD)  # Once the folder has added all its sources.
    cmake_language(EVAL CODE "cmake_language(DEFER CALL kiln_join_sources ${target})")
  endif()
endfunction()

# Most of the time to build or lint goes into the same headers again and again, so a target's
# sources in one folder are compiled as one unit. They cannot repeat each other's private names.
function(kiln_join_sources target)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    get_filename_component(path ${source} ABSOLUTE)
    get_filename_component(folder ${path} DIRECTORY)
    get_filename_component(unit ${folder} NAME)
    string(MAKE_C_IDENTIFIER ${unit} unit)
    set_source_files_properties(${path} PROPERTIES UNITY_GROUP ${unit})
  endforeach()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
endfunction()

# Writes `header`, an initialiser list of {"<stem>", "<text>"} for each YAML file in `folder`.
function(kiln_embed_configs folder header)
  file(GLOB files CONFIGURE_DEPENDS ${folder}/*.yaml)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  set(pairs "")
  foreach(file IN LISTS files)
    get_filename_component(stem ${file} NAME_WLE)
    file(READ ${file} text)
    string(APPEND pairs "{\"${stem}\", R\"kiln_config(${text})kiln_config\"},\n")
  endforeach()
  file(WRITE ${header}.new "${pairs}")
  file(COPY_FILE ${header}.new ${header} ONLY_IF_DIFFERENT)
endfunction()
