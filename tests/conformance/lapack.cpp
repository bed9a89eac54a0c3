// LAPACK is column-major, so it sees a row-major lower triangle as the upper one of the transpose.
// Fortran takes the length of each string as a last argument.
#include "conformance/lapack.hpp"

#include <dlfcn.h>

#include <cstddef>

namespace kiln::test::lapack {
namespace {

void* library() {
  static void* const handle = []() -> void* {
    for (const char* name : {"liblapack.so.3", "libopenblas.so.0"}) {
      if (void* found = dlopen(name, RTLD_NOW | RTLD_LOCAL)) return found;
    }
    return nullptr;
  }();
  return handle;
}

template <class... Arguments>
void call(const char* name, Arguments... arguments) {
  reinterpret_cast<void (*)(Arguments...)>(dlsym(library(), name))(arguments...);
}

constexpr std::size_t one_letter = 1;

}  // namespace

bool is_present() { return library() != nullptr; }

int factor(int order, std::vector<double>& a) {
  int info = 0;
  call("dpotrf_", "U", &order, a.data(), &order, &info, one_letter);
  return info;
}

void solve(int order, const std::vector<double>& l, bool transposed, std::vector<double>& b) {
  const std::size_t columns = b.size() / order;
  std::vector<double> x(order);
  for (std::size_t j = 0; j < columns; ++j) {
    for (int i = 0; i < order; ++i) x[i] = b[i * columns + j];
    const int one = 1;
    int info = 0;
    call("dtrtrs_", "U", transposed ? "N" : "T", "N", &order, &one, l.data(), &order, x.data(),
         &order, &info, one_letter, one_letter, one_letter);
    for (int i = 0; i < order; ++i) b[i * columns + j] = x[i];
  }
}

}  // namespace kiln::test::lapack
