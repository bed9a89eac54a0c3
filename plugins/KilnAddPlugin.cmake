# kiln_add_plugin(<name> SOURCES <file>... [CONFIGS <folder>] [LIBRARIES <target>...])
#
# Builds libkiln_<name>.so as the target kiln_<name>. One of the sources defines
# kiln::backend::create_backend(). The YAML files in CONFIGS are embedded.
function(kiln_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "CONFIGS" "SOURCES;LIBRARIES")
  if(DEFINED arg_UNPARSED_ARGUMENTS)
    message(FATAL_ERROR "kiln_add_plugin does not take: ${arg_UNPARSED_ARGUMENTS}")
  endif()
  set(here ${CMAKE_CURRENT_FUNCTION_LIST_DIR})
  set(target kiln_${name})
  set(generated ${CMAKE_CURRENT_BINARY_DIR}/${target}_generated)
  if(arg_CONFIGS)
    kiln_embed_configs(${arg_CONFIGS} ${generated}/embedded_configs.inc)
  else()
    file(CONFIGURE OUTPUT ${generated}/embedded_configs.inc CONTENT "")
  endif()

  add_library(${target} MODULE ${here}/adapter.cpp ${arg_SOURCES})
  kiln_set_defaults(${target})
  target_include_directories(${target} PRIVATE ${generated})
  target_link_libraries(${target} PRIVATE kiln::sdk ${arg_LIBRARIES})
  # Hidden visibility alone would still export the standard library's templates.
  target_link_options(${target} PRIVATE
    LINKER:--version-script=${here}/plugin.map LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES
    LINK_DEPENDS ${here}/plugin.map
    LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/kiln)
endfunction()

# Installs a plugin into the folder, under the prefix, in which libkiln looks.
function(kiln_install_plugin name)
  install(TARGETS kiln_${name} LIBRARY DESTINATION ${KILN_PLUGIN_INSTALL_DIR} COMPONENT ${name})
endfunction()
