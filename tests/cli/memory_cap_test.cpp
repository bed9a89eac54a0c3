// The command under `ulimit -v` of 1 GB.
#include <sys/resource.h>

#include <algorithm>

#include "fixtures.hpp"

namespace kiln::cli {
namespace {

std::string npy_header(const std::string& shape) {
  std::string text = "{'descr': '<f8', 'fortran_order': False, 'shape': (" + shape + ")}";
  text.resize(117, ' ');
  return std::string("\x93NUMPY\1\0\x76\0", 10) + text + '\n';
}

void cap_memory() { set_limit(RLIMIT_AS, 1 << 30); }

class MemoryCap : public CommandTest {
 protected:
  MemoryCap() { before_start_ = cap_memory; }

  /// The file is `start` and then a hole, up to `size` bytes.
  void expect_refused(const std::string& name, const std::string& start, std::uintmax_t size,
                      int status, const std::string& cause, bool as_operator = false) const {
    std::filesystem::resize_file(write(name, start), std::max<std::uintmax_t>(size, start.size()));
    expect_refusal(as_operator ? std::vector<std::string>{"run", "matmul", name, "b.mtx"}
                               : std::vector<std::string>{"run", "reduce", name},
                   status, cause);
  }

  const std::string dense_ = "%%MatrixMarket matrix array real general\n";
  const std::string sparse_ = "%%MatrixMarket matrix coordinate real general\n";
};

TEST_F(MemoryCap, AHeaderThatClaimsTooMuchIsRefusedHoweverLargeItsFile) {
  for (const std::uintmax_t size : {0ULL, 1ULL << 31}) {
    expect_refused("x.npy", npy_header("16384, 16384"), size, 2, "from 1 to 4096", true);
    expect_refused("x.mtx", dense_ + "4097 4097\n1\n", size, 2, "4096", true);
    expect_refused("x.mtx", sparse_ + "1 2000000000 1\n1 1 1\n", size, 2, "4096", true);
    expect_refused("x.npy", npy_header("1000000, 1000000"), size, 2, "is cut short");
    expect_refused("x.mtx", dense_ + "1000000 1000000\n1\n", size, 2, "bytes follow");
    expect_refused("x.mtx", sparse_ + "9 9 9000000000\n1 1 1\n", size, 2, "bytes follow");
  }
  expect_refused("x.mtx", sparse_ + "1000000 1000000 1\n1 1 1\n", 0, 2, "leaves out");
}

TEST_F(MemoryCap, ASoundFileThatDoesNotFitIsNamed) {
  expect_refused("x.npy", npy_header("16384, 16384"), (1ULL << 31) + 128, 1,
                 "out of host memory for x.npy");
}

class MemoryCapOnPocl : public DeviceTest {};

TEST_F(MemoryCapOnPocl, IsAnErrorAndNoCrash) {
  if (!is_on_pocl()) GTEST_SKIP() << "needs PoCL";
  // Each thread takes address space. PoCL 4 renamed the variable.
  environment_["POCL_MAX_PTHREAD_COUNT"] = environment_["POCL_CPU_MAX_CU_COUNT"] = "2";
  before_start_ = cap_memory;
  const auto zeros = [&](const std::string& name, const std::string& size) {
    return write(name, "%%MatrixMarket matrix coordinate real general\n" + size + " 0\n").string();
  };
  // No room for the compiler, and then none for the result.
  expect_refusal({"run", "reduce", zeros("x.mtx", "8192 8192"), "-b", "opencl"}, 1,
                 "out of host memory");
  expect_refusal(
      {"run", "matmul", zeros("tall.mtx", "4096 1"), zeros("wide.mtx", "1 32000"), "-b", "opencl"},
      1, "out of host memory");
}

}  // namespace
}  // namespace kiln::cli
