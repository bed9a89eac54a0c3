#include "hip/compile.hpp"

#include <mutex>

#include "fail.hpp"
#include "hip/platform.hpp"

namespace kiln::hip {
namespace {

class Program {
 public:
  explicit Program(const std::string& source) {
    check(compiler().hiprtcCreateProgram(&handle_, source.c_str(), "kernel.hip", 0, nullptr,
                                         nullptr));
  }
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  ~Program() { compiler().hiprtcDestroyProgram(&handle_); }

  backend::Binary compile(const std::vector<std::string>& options) {
    std::vector<const char*> pointers;
    pointers.reserve(options.size());
    for (const std::string& option : options) pointers.push_back(option.c_str());
    check(compiler().hiprtcCompileProgram(handle_, static_cast<int>(pointers.size()),
                                          pointers.data()));

    std::size_t size = 0;
    check(compiler().hiprtcGetCodeSize(handle_, &size));
    Bytes code(size);
    check(compiler().hiprtcGetCode(handle_, reinterpret_cast<char*>(code.data())));
    return {std::move(code), platform::resources_in(log())};
  }

 private:
  std::string log() const {
    std::size_t size = 0;
    if (handle_ == nullptr || compiler().hiprtcGetProgramLogSize(handle_, &size) != HIPRTC_SUCCESS)
      return {};
    std::vector<char> text(size + 1);
    compiler().hiprtcGetProgramLog(handle_, text.data());
    return text.data();
  }

  void check(hiprtcResult result) const {
    if (result == HIPRTC_SUCCESS) return;
    fail(Status::failed, "hiprtc failed with {}: {}", compiler().hiprtcGetErrorString(result),
         log());
  }

  hiprtcProgram handle_ = nullptr;
};

}  // namespace

backend::Binary compile(const std::string& source, const std::string& architecture) {
  static std::mutex mutex;
  std::unique_lock lock(mutex, std::defer_lock);
  if (!platform::compiles_in_parallel) lock.lock();
  return Program(source).compile(platform::compiler_options(architecture));
}

}  // namespace kiln::hip
