// Every operation of the builder compiles with no GPU, and the compilers' reports come through.
#include <sstream>

#include "builder/toolchain.hpp"

namespace kiln::test {
namespace {

using namespace builder;
using testing::HasSubstr;

Value with_reals(const Value& a, const Value& b) {
  const Value branching = sin(fmod(a, b));
  return fast_divide(exp(a) + log(b), sqrt(a) * rsqrt(b)) - min_nan(a, 1) * max_nan(a, b) +
         pow(branching, atan2(a, 2));
}

Value with_integers(const Value& a, const Value& b) {
  return ((a % b) ^ (~a & b)) | (a << b.lane(0)) | (b >> 3);
}

void use_type(Builder& k, const Pointer& data, Scalar scalar, int lanes) {
  const Pointer p = data.as(scalar) + k.thread_index() * lanes;
  const Value a = p.load(lanes, Cache::read_only);
  const Value b = (p + (1LL << 33)).load(lanes, Cache::streaming);
  const bool is_real = scalar == Scalar::f32 || scalar == Scalar::f64;
  Value sum = fma(abs(a), -b, a / b) + min(a, 3) * max(a, b);
  sum = sum + (is_real ? with_reals(a, b) : with_integers(a, b));
  for (const Scalar other :
       {Scalar::i32, Scalar::u32, Scalar::i64, Scalar::u64, Scalar::f32, Scalar::f64}) {
    sum = sum + a.to(other).to(scalar);
  }
  const Value is_less = a.lane(0) < b.lane(0);
  sum = select(select(is_less, !is_nan(a.lane(0)), true), sum, 1);
  for (const int width : {8, 64, 128}) {
    const Team team(k, width);
    sum = team.broadcast(team.exchange_xor(sum, 1), team.lane() + 1) + team.broadcast(a, 2);
    team.sync();
  }
  p.store(sum, Cache::streaming);
}

Builder every_operation() {
  Builder k("main", 128);
  k.fit_blocks_on_processor(2);
  const Pointer data = k.pointer_parameter("data", Scalar::u32);
  for (const Scalar scalar :
       {Scalar::i32, Scalar::u32, Scalar::f32, Scalar::i64, Scalar::u64, Scalar::f64}) {
    use_type(k, data, scalar, 1);
    use_type(k, data, scalar, 2);
  }
  const Pointer staged = k.shared(Scalar::f32, 128);
  for (const Scalar scalar : {Scalar::u8, Scalar::u16, Scalar::f16, Scalar::bf16}) {
    for (int lanes = 1; lanes <= (scalar == Scalar::u8 ? 4 : 8); lanes *= 2) {
      const Value loaded =
          data.as(scalar).load(lanes, Cache::read_only) + staged.as(scalar).load(lanes);
      (staged + k.thread_index()).store(loaded.lane(lanes - 1).to(Scalar::f32));
      k.barrier(Space::global);
    }
  }
  k.device_fence();
  k.when(true, [&] {
    (data + -1).store(data.atomic_add(1) + data.load(1, Cache::coherent), Cache::coherent);
  });
  return k;
}

/// Keeps `size` f64 values live in each thread.
Builder tile(int size) {
  Builder k("tile", 1024);
  const Pointer p = k.pointer_parameter("p", Scalar::f64).advanced(k.thread_index(), size);
  const Pointer staged = k.shared(Scalar::f64, 100);
  FieldArray r(size, [&](int i) { return (p + i).load(); });
  k.repeat(0, k.parameter("n", Scalar::u32), 1,
           [&](const Value& turn) { r.assign(turn, r.select(turn + 1) * (staged + turn).load()); });
  for (int i = 0; i < size; ++i) (p + i).store(r[i]);
  return k;
}

std::string text_of(const Resources& resources) {
  return (std::ostringstream() << resources).str();
}

using Compilers = ToolchainTest;

TEST_P(Compilers, TakeEveryOperation) {
  const GeneratedKernel kernel = generate(every_operation(), GetParam());
  EXPECT_THAT(kernel.entries, testing::ElementsAre("kiln_main"));
  ASSERT_GT(kernel.binary.size(), 4);
  EXPECT_EQ(std::string_view(reinterpret_cast<const char*>(kernel.binary.data()), 4), "\177ELF");
}

TEST_P(Compilers, ReportResourcesOrSayThatTheyAreUnknown) {
  const Resources small = generate(tile(8), GetParam()).resources;
  if (!GetParam().architecture.starts_with("sm_")) {
    EXPECT_EQ(text_of(small),
              "registers unknown, spills unknown, local memory unknown, shared memory 800 bytes");
    return;
  }
  EXPECT_GE(small.registers, 16);
  EXPECT_THAT(text_of(small),
              HasSubstr("spills 0 bytes, local memory 0 bytes, shared memory 800 bytes"));

  // A thread of so large a block has 64 registers.
  const Resources large = generate(tile(48), GetParam()).resources;
  EXPECT_GT(large.spill_bytes, 0);
  EXPECT_GT(large.local_bytes, 0);
}

TEST_P(Compilers, TakeAUsersTerm) {
  const Term term = make_term(DType::bf16, 3, 1, [](const FieldArray& x, const FieldArray& s) {
    return exp(x[0] - s[0]) * x[1] / x[2];
  });
  GenerateOptions options = GetParam();
  options.variant = "reduce-rows:aligned=1";
  const auto kernels = generate(Reduce{.dtype = DType::bf16, .term = term}, options);
  ASSERT_EQ(kernels.size(), 1);
  EXPECT_FALSE(kernels[0].binary.empty()) << kernels[0].refusal;
}

INSTANTIATE_TEST_SUITE_P(, Compilers,
                         testing::Values(GenerateOptions{"ptx", "sm_75", "", true},
                                         GenerateOptions{"ptx", "sm_90", "", true},
                                         GenerateOptions{"cuda", "sm_90", "", true},
                                         GenerateOptions{"hip", "gfx90a", "", true},
                                         GenerateOptions{"hip", "sm_90", "", true}));

using CudaCompiler = ToolchainTest;

TEST_P(CudaCompiler, ReportsAnArrayThatFellIntoLocalMemory) {
  const Resources used = kiln::compile(R"(
    extern "C" __global__ void light(float* p) { *p = 1; }
    extern "C" __global__ void indexed(float* p, int i) {
      float r[64];
      for (int j = 0; j < 64; ++j) r[j] = p[j];
      for (int j = 0; j < i; ++j) r[j & 63] += r[(int)p[j] & 63];
      *p = r[threadIdx.x];
    })",
                                       "cuda", "sm_90")
                             .resources;
  EXPECT_EQ(used.local_bytes, 256);
  EXPECT_EQ(used.spill_bytes, 0);
}

INSTANTIATE_TEST_SUITE_P(, CudaCompiler,
                         testing::Values(GenerateOptions{"cuda", "sm_90", "", true}));

}  // namespace
}  // namespace kiln::test
