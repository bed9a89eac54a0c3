// Hands out the table of the plugin that KILN_TEST_PLUGIN names, altered as KILN_TEST_FAULT says.
#include <cstddef>

#include "kiln/plugin_abi.h"
#include "runtime/environment.hpp"
#include "runtime/vendor_library.hpp"

const kiln_abi_plugin* kiln_plugin_entry() {
  static kiln_abi_plugin table;

  decltype(&kiln_plugin_entry) original = nullptr;
  kiln::VendorLibrary({kiln::environment("KILN_TEST_PLUGIN")}).find(original, "kiln_plugin_entry");
  table = *original();

  const std::string fault = kiln::environment("KILN_TEST_FAULT");
  if (fault == "no table") return nullptr;
  if (fault == "next version") ++table.version;
  if (fault == "no functions") table.struct_size = offsetof(kiln_abi_plugin, describe);
  return &table;
}
