#include "c_api/handles.hpp"

#include <array>

namespace kiln::c_api {

const Object& object_of(const void* handle, std::string_view name) {
  // CUDA's two default streams are the addresses 1 and 2.
  const bool aligned = reinterpret_cast<std::uintptr_t>(handle) % alignof(Object) == 0;
  const auto* object = static_cast<const Object*>(not_null(handle, name));
  if (!aligned || object->mark != Object::live) reject("{} is not a handle that kiln made", name);
  return *object;
}

void reject_kind(const Object& object, std::string_view name) {
  constexpr std::array kinds{"device", "stream", "buffer",   "plan",
                             "module", "launch", "function", "restriction"};
  reject("a kiln_{} was given as {}", kinds.at(object.value.index()), name);
}

}  // namespace kiln::c_api

kiln_status kiln_release(void* handle) {
  return kiln::c_api::guard(__func__, [&] {
    if (handle != nullptr) delete &kiln::c_api::object_of(handle, "handle");
  });
}
