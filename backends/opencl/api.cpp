#include "opencl/api.hpp"

#include "fail.hpp"
#include "runtime/environment.hpp"
#include "runtime/vendor_library.hpp"

namespace kiln::opencl {

const Api& cl() {
  static const Api functions = [] {
    const std::string other = environment("KILN_OPENCL_LIBRARY");
    const VendorLibrary library({other.empty() ? "libOpenCL.so.1" : other});
    Api api;
#define KILN_FIND(name) library.find(api.name, #name);
    KILN_OPENCL_FUNCTIONS(KILN_FIND)
#undef KILN_FIND
    return api;
  }();
  return functions;
}

void check(cl_int status, std::string_view doing) {
  if (status == CL_SUCCESS) return;
  if (status == CL_MEM_OBJECT_ALLOCATION_FAILURE || status == CL_OUT_OF_HOST_MEMORY ||
      status == CL_INVALID_BUFFER_SIZE) {
    fail(Status::out_of_memory, "cannot {}: out of memory (OpenCL error {})", doing, status);
  }
  fail(Status::failed, "cannot {}: OpenCL error {}", doing, status);
}

}  // namespace kiln::opencl
