#include "json/descriptions.hpp"

#include "json/json.hpp"

namespace kiln::cli {

std::string backends_json(std::span<const BackendInfo> backends) {
  Json list = Json::array();
  for (const BackendInfo& backend : backends) {
    Json devices = Json::array();
    for (const DeviceInfo& device : backend.devices) {
      devices.push_back({{"index", device.index},
                         {"name", device.name},
                         {"architecture", device.architecture},
                         {"driver", device.driver},
                         {"is_cpu", device.is_cpu},
                         {"has_f64", device.has_f64},
                         {"memory_bytes", device.memory_bytes}});
    }
    list.push_back({{"name", backend.name},
                    {"path", backend.path},
                    {"available", !backend.devices.empty()},
                    {"reason", or_null(backend.unavailable)},
                    {"devices", std::move(devices)}});
  }
  return to_text({{"schema", schema_version}, {"backends", std::move(list)}});
}

std::string cache_json(const CacheInfo& cache) {
  return to_text({{"schema", schema_version},
                  {"folder", cache.folder},
                  {"binaries", cache.binaries},
                  {"binary_bytes", cache.binary_bytes},
                  {"tuning_records", cache.tuning_records}});
}

std::string launch_data_json(const Case& item, const GenerateOptions& options,
                             const GeneratedKernel& kernel, const KernelFiles& files) {
  const CaseFacts& facts = item.facts;
  Json object{
      {"schema", schema_version}, {"op", facts.op}, {"case", facts.name}, {"dtype", facts.dtype}};
  for (const Field& field : facts.fields) {
    if (field.name != item.free_size) add_field(object, field);
  }
  object.update({{"backend", options.backend},
                 {"architecture", kernel.architecture},
                 {"variant", kernel.variant},
                 {"source", files.source},
                 {"entries", kernel.entries},
                 {"tables", files.tables},
                 {"alignment", kernel.alignment},
                 {"column_multiple", kernel.column_multiple},
                 {"layout", kernel.layout},
                 {"notes", or_null(kernel.notes)},
                 {"binary", or_null(files.binary)}});
  add_resources(object, kernel.resources);
  return to_text(object);
}

}  // namespace kiln::cli
