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
