// Hands out the table of the plugin that KILN_TEST_PLUGIN names, altered as KILN_TEST_FAULT says.
#include <cstddef>
#include <cstring>

#include "kiln/plugin_abi.h"
#include "runtime/environment.hpp"
#include "runtime/vendor_library.hpp"

const kiln_abi_plugin* kiln_plugin_entry() {
  static struct {
    kiln_abi_plugin table;
    void* later_functions[64];  // NOLINT(modernize-avoid-c-arrays)
  } storage;
  kiln_abi_plugin& table = storage.table;

  decltype(&kiln_plugin_entry) original = nullptr;
  kiln::VendorLibrary({kiln::environment("KILN_TEST_PLUGIN")}).find(original, "kiln_plugin_entry");
  table = *original();

  const std::string fault = kiln::environment("KILN_TEST_FAULT");
  if (fault == "no table") return nullptr;
  if (fault == "next major") ++table.major;
  if (fault == "no functions") table.struct_size = offsetof(kiln_abi_plugin, describe);
  if (fault == "no graphs") table.struct_size = offsetof(kiln_abi_plugin, create_graph);
  // A call through anything beyond the table's end crashes.
  std::memset(reinterpret_cast<char*>(&storage) + table.struct_size, 0x55,
              sizeof storage - table.struct_size);
  if (fault == "next minor") {
    ++table.minor;
    table.struct_size = sizeof storage;
  }
  return &table;
}
