// Devices and streams.
#include "c_api/handles.hpp"

namespace kiln::c_api {
extern "C" {

KILN_API const char* kiln_version() { return KILN_VERSION; }

KILN_API kiln_status kiln_open(const char* name, kiln_dtype dtype, kiln_device** device) {
  return create(__func__, device, [&] { return open(not_null(name, "name"), to_dtype(dtype)); });
}

KILN_API kiln_status kiln_adopt(const char* backend, void* context, void* device_id,
                                kiln_device** device) {
  return create(__func__, device,
                [&] { return adopt(not_null(backend, "backend"), context, device_id); });
}

KILN_API kiln_status kiln_describe_device(const kiln_device* device, kiln_device_info* info) {
  return guard(__func__, [&] {
    const DeviceInfo& known = get<Device>(device, "device").info();
    write(info,
          {.index = known.index,
           .backend = known.backend.c_str(),
           .name = known.name.c_str(),
           .architecture = known.architecture.c_str()},
          "info");
  });
}

KILN_API kiln_status kiln_borrow_stream(const kiln_device* device, void* native,
                                        kiln_stream** stream) {
  return create(__func__, stream,
                [&] { return get<Device>(device, "device").borrow_stream(native); });
}

KILN_API kiln_status kiln_create_stream(const kiln_device* device, kiln_stream** stream) {
  return create(__func__, stream, [&] { return get<Device>(device, "device").create_stream(); });
}

KILN_API kiln_status kiln_run(const kiln_stream* stream, const kiln_launch* launch) {
  return guard(__func__,
               [&] { get<Stream>(stream, "stream").launch(get<Launch>(launch, "launch")); });
}

KILN_API kiln_status kiln_synchronize(const kiln_stream* stream) {
  return guard(__func__, [&] { get<Stream>(stream, "stream").synchronize(); });
}

}  // extern "C"
}  // namespace kiln::c_api
