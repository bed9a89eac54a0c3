// What kiln must learn from a user's source: its parameters' types, and whether it reads files.
// Nothing is launched, so these also run on the mock driver.
#include <gmock/gmock.h>

#include "support/environment.hpp"

namespace kiln::test {
namespace {

const LaunchConfig one_thread(Blocks{{1}}, {1});

testing::AssertionResult refuses(const Kernel& kernel, const std::string& part,
                                 const auto&... arguments) {
  return fails(Status::invalid_argument, part, [&] { kernel.bind(one_thread, arguments...); });
}

class UsersSource : public DeviceTest, public testing::WithParamInterface<std::string> {
 protected:
  UsersSource() : DeviceTest(GetParam()) {}

  Module compile(const std::string& source) const {
    return device().compile((GetParam() == "opencl"
                                 ? "#define KERNEL kernel\n#define GLOBAL global\n"
                                 : "#define KERNEL extern \"C\" __global__\n#define GLOBAL\n") +
                            source);
  }
  Matrix matrix(DType dtype) const { return device().allocate(dtype, 1, 4); }

  const ScopedFolder cache_{"KILN_CACHE_DIR"};
};

TEST_P(UsersSource, ArgumentsOfAnotherTypeAreRefused) {
  const std::string source = R"(
      #if 1
      typedef float real;
      #else
      typedef double real;
      #endif
      KERNEL void plain(GLOBAL const float* x, float a, int n) {}
      KERNEL void aliased(GLOBAL real* x, real a, unsigned n) {})";
  const Matrix x = matrix(DType::f32);
  for (const Module& module : {compile(source), compile(source)}) {  // The second from the cache.
    for (const char* name : {"plain", "aliased"}) {
      const Kernel kernel = module.kernel(name);
      kernel.bind(one_thread, x, 2.0F, 3);
      kernel.bind(one_thread, matrix(DType::f64).buffer(), 2.0F, 3U);
      EXPECT_TRUE(refuses(kernel, "is a matrix of f64, but its parameter points to float",
                          matrix(DType::f64), 2.0F, 3));
      EXPECT_TRUE(refuses(kernel, "is a matrix of i32", matrix(DType::i32), 2.0F, 3));
      EXPECT_TRUE(refuses(kernel, "is an integer, but its parameter is float", x, 2, 3));
      EXPECT_TRUE(refuses(kernel, "argument 3 of", x, 2.0F, 3.0F));
      EXPECT_TRUE(refuses(kernel, "a value of 8 bytes", x, 2.0, 3));
      EXPECT_TRUE(refuses(kernel, "must be a buffer", 0.0, 2.0F, 3));
      EXPECT_TRUE(refuses(kernel, "takes 3 arguments", x, 2.0F));
    }
  }
}

TEST_P(UsersSource, OtherTypesTakeAnyArgument) {
  const Kernel kernel = compile(R"(
      typedef struct { float a, b; } Pair;
      KERNEL void lenient(GLOBAL void* v, GLOBAL char* c, GLOBAL Pair* p, GLOBAL float4* f,
                      GLOBAL unsigned short* bits, GLOBAL float* absent, Pair value) {})")
                            .kernel("lenient");
  const Matrix x = matrix(DType::f64);
  EXPECT_NO_THROW(
      kernel.bind(one_thread, x, x, x, x, matrix(DType::f16), nullptr, std::array{1.0F, 2.0F}));
}

TEST_P(UsersSource, AChangedHeaderIsCompiledAgain) {
  cache_.write("gas.h", "#include \"" + (cache_.path() / "real.h").string() + "\"\n");
  const std::string source = "#  inc\\\nlude \"" + (cache_.path() / "gas.h").string() +
                             "\"\nKERNEL void f(GLOBAL REAL* x) {}";
  cache_.write("real.h", "#define REAL float\n");
  EXPECT_TRUE(refuses(compile(source).kernel("f"), "points to float", matrix(DType::f64)));
  cache_.write("real.h", "#define REAL int\n");
  EXPECT_TRUE(refuses(compile(source).kernel("f"), "points to int", matrix(DType::f64)));
}

INSTANTIATE_TEST_SUITE_P(, UsersSource, testing::Values("cuda", "hip", "opencl"),
                         [](const auto& test) { return test.param; });

struct CudaSource : DeviceTest {
  CudaSource() : DeviceTest("cuda") {}
};

TEST_F(CudaSource, KernelsOfEveryFormAreChecked) {
  const Module module = device().compile(R"(
      #define MAKE(name, T) extern "C" __global__ void name(T* x) {}
      MAKE(made, float)
      #if 0
      extern "C" __global__ void absent(double* x) {}
      #endif
      template <class T> __global__ void unused(T* x) {}
      template <class A, class B> struct Both { A a; B b; };
      extern "C" __global__ void __launch_bounds__(32) bounded(Both<int, int> b, float* __restrict__ x) {}
      __global__ void mangled(float* x) {})");
  const Matrix x = device().allocate(DType::f64, 1, 4);
  EXPECT_TRUE(refuses(module.kernel("made"), "points to float", x));
  EXPECT_TRUE(refuses(module.kernel("bounded"), "points to float", std::array{1, 2}, x));
  EXPECT_TRUE(refuses(module.kernel("_Z7mangledPf"), "points to float", x));
}

TEST_F(CudaSource, AnErrorShowsOnlyTheUsersLines) {
  try {
    device().compile(R"(extern "C" __global__ void f(flaot* x) {})");
    FAIL() << "it compiled";
  } catch (const Error& error) {
    EXPECT_THAT(error.what(), testing::HasSubstr("flaot"));
    EXPECT_THAT(error.what(), testing::Not(testing::HasSubstr("kiln_type_of")));
  }
}

struct PtxSource : DeviceTest {
  PtxSource() : DeviceTest("ptx") {}
};

TEST_F(PtxSource, ValuesOfAnotherTypeAreRefused) {
  const std::string source = R"(
      .version 8.0
      .target sm_75
      .address_size 64
      // .entry f(.param .f32 x)
      .visible .entry f(.param .u64 x, .param .f64 a, .param .s32 n, .param .b32 bits,
                        .param .align 4 .b8 pair[8]) { ret; })";
  const Buffer x = device().allocate(8);
  const std::array pair{1, 2};
  for (const Module& module :
       {device().compile(source), device().load(std::as_bytes(std::span(source)))}) {
    const Kernel kernel = module.kernel("f");
    kernel.bind(one_thread, x, 2.0, 3, 4.0F, pair);
    kernel.bind(one_thread, 1L, 2.0, 3, 4, pair);
    EXPECT_TRUE(refuses(kernel, "is an integer, but its parameter is .f64", x, 2L, 3, 4, pair));
    EXPECT_TRUE(refuses(kernel, "is a real, but its parameter is .s32", x, 2.0, 3.0F, 4, pair));
    EXPECT_TRUE(refuses(kernel, "is a buffer, but must be a value", x, x, 3, 4, pair));
  }
}

}  // namespace
}  // namespace kiln::test
