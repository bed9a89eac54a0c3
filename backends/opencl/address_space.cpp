#include "opencl/address_space.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>

#include "fail.hpp"

namespace kiln::opencl {
namespace {

rlim_t address_space_limit() {
  rlimit limit{};
  return getrlimit(RLIMIT_AS, &limit) == 0 ? limit.rlim_cur : RLIM_INFINITY;
}

}  // namespace

std::uint64_t room_left() {
  const std::uint64_t limit = address_space_limit();
  if (limit == RLIM_INFINITY) return limit;
  std::uint64_t pages = 0;
  std::ifstream("/proc/self/statm") >> pages;
  return limit - std::min<std::uint64_t>(limit, pages * getpagesize());
}

void require_room(std::uint64_t bytes, std::string_view doing) {
  const std::uint64_t left = room_left();
  if (bytes <= left) return;
  fail(Status::out_of_memory,
       "out of host memory: OpenCL needs {} MB to {}, but {} MB are left of the {} MB that "
       "`ulimit -v` allows",
       bytes >> 20, doing, left >> 20, address_space_limit() >> 20);
}

}  // namespace kiln::opencl
