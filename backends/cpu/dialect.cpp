#include "cpu/dialect.hpp"

namespace kiln::cpu {
namespace {

// OpenCL's vector types and functions, which are what the printer writes.
constexpr const char* prelude = R"(typedef _Bool bool;
#define INLINE static inline __attribute__((always_inline))

// A vector is aligned only as its lanes are.
#define VECTOR(name, T, n) typedef T name##n __attribute__((vector_size(n * sizeof(T)), aligned(sizeof(T))));
#define VECTORS(name, T) VECTOR(name, T, 2) VECTOR(name, T, 4) VECTOR(name, T, 8) VECTOR(name, T, 16)
VECTORS(uchar, unsigned char) VECTORS(ushort, unsigned short) VECTORS(int, int) VECTORS(uint, unsigned)
VECTORS(long, long) VECTORS(ulong, unsigned long) VECTORS(float, float) VECTORS(double, double)

#define splat(T, x) ((x) - (T){0})
#define select(b, a, m) ((__typeof__(a))((__typeof__(m))(a) & (m) | (__typeof__(m))(b) & ~(m)))
#ifdef __clang__
#define permute(M, a, b, ...) __builtin_shufflevector(a, b, __VA_ARGS__)
#else
#define permute(M, a, b, ...) __builtin_shuffle(a, b, (M){__VA_ARGS__})
#endif

#define SCALAR(T, F) \
  INLINE T fma_##T(T a, T b, T c) { return __builtin_fma##F(a, b, c); } \
  INLINE T sqrt_##T(T a) { return __builtin_sqrt##F(a); } \
  INLINE T fabs_##T(T a) { return __builtin_fabs##F(a); } \
  INLINE T fmin_##T(T a, T b) { return a < b || b != b ? a : b; } \
  INLINE T fmax_##T(T a, T b) { return a > b || b != b ? a : b; }
#define NATIVE(T, FMA, SQRT) \
  INLINE T fma_##T(T a, T b, T c) { FMA; return c; } \
  INLINE T sqrt_##T(T a) { SQRT; return a; } \
  INLINE T fabs_##T(T a) { return (T)((__typeof__(a < a))a & ~(__typeof__(a < a))-(T){0}); } \
  INLINE T fmin_##T(T a, T b) { return select(b, a, (a < b) | (b != b)); } \
  INLINE T fmax_##T(T a, T b) { return select(b, a, (a > b) | (b != b)); }
#define EACH(v) for (unsigned i = 0; i < sizeof v / sizeof v[0]; ++i)
#define BY_LANE(T, S) NATIVE(T, EACH(c) c[i] = fma_##S(a[i], b[i], c[i]), EACH(a) a[i] = sqrt_##S(a[i]))
SCALAR(float, f) SCALAR(double, ) BY_LANE(float2, float) BY_LANE(double16, double)

// Clang finds x86's instructions from the lanes, and GCC has to be told.
#if defined __aarch64__
#define NEON(T, L) NATIVE(T, __asm__("fmla %0." L ", %1." L ", %2." L : "+w"(c) : "w"(a), "w"(b)), \
                          __asm__("fsqrt %0." L ", %0." L : "+w"(a)))
NEON(float4, "4s") NEON(double2, "2d") BY_LANE(float8, float) BY_LANE(double4, double)
#elif defined __clang__
BY_LANE(float4, float) BY_LANE(double2, double) BY_LANE(float8, float) BY_LANE(double4, double)
#else
#define AVX(T, L) NATIVE(T, c = __builtin_ia32_vfmadd##L(a, b, c), a = __builtin_ia32_sqrt##L(a))
AVX(float4, ps) AVX(double2, pd) AVX(float8, ps256) AVX(double4, pd256)
#endif
#if defined __AVX512F__ && !defined __clang__
#define AVX512(T, L) NATIVE(T, c = __builtin_ia32_vfmadd##L##512_mask(a, b, c, -1, 4), \
                            a = __builtin_ia32_sqrt##L##512_mask(a, a, -1, 4))
AVX512(float16, ps) AVX512(double8, pd)
#else
BY_LANE(float16, float) BY_LANE(double8, double)
#endif

#define ANY(f, T) T##2: f##_##T##2, T##4: f##_##T##4, T##8: f##_##T##8, T##16: f##_##T##16
#define REAL(f, a) _Generic(a, float: f##_float, double: f##_double, ANY(f, float), ANY(f, double))
#define fma(a, b, c) REAL(fma, a)(a, b, c)
#define sqrt(a) REAL(sqrt, a)(a)
#define fabs(a) REAL(fabs, a)(a)
#define fmin(a, b) REAL(fmin, a)(a, b)
#define fmax(a, b) REAL(fmax, a)(a, b)
// Of integers. A comparison of scalars gives 1, and one of vectors gives -1 already.
#define MASK(test) _Generic(test, int: -(test), default: (test))
#define min(a, b) ((b) ^ ((a) ^ (b)) & MASK((a) < (b)))
#define max(a, b) ((a) ^ ((a) ^ (b)) & MASK((a) < (b)))

// An f16's exponent is rebiased by a product, which is exact for its subnormal numbers too.
#define WIDEN(n) INLINE float##n widen_f16_##n(ushort##n half) { \
    uint##n bits = __builtin_convertvector(half, uint##n), size = (bits & 0x7fff) << 13; \
    uint##n finite = (uint##n)((float##n)size * 0x1p112f), other = size | 0x7f800000; \
    return (float##n)(select(other, finite, size < 0x0f800000) | bits >> 15 << 31); }
WIDEN(2) WIDEN(4) WIDEN(8) WIDEN(16)
INLINE float widen_f16_(unsigned short half) { return widen_f16_2((ushort2){half})[0]; }

#define ATOMIC(T) INLINE T atomic_add_##T(T* at, T value) { \
    T old, sum; \
    __atomic_load(at, &old, __ATOMIC_RELAXED); \
    do sum = old + value; \
    while (!__atomic_compare_exchange(at, &old, &sum, 1, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
    return old; }
ATOMIC(float) ATOMIC(double)

// A streaming store passes the caches by. x86 has it for aligned registers, and orders it by a fence.
#ifdef __x86_64__
#ifdef __AVX512F__
#define IS_REGISTER(v) (sizeof(v) >= 16 && sizeof(v) <= 64)
#else
#define IS_REGISTER(v) (sizeof(v) >= 16 && sizeof(v) <= 32)
#endif
#define stream(at, v) __builtin_choose_expr(IS_REGISTER(v), \
    ({ __asm__("vmovntps %1, %0" : "=m"(*at) : "v"(__builtin_choose_expr(IS_REGISTER(v), v, (float4){0}))); }), \
    (void)(*at = v))
#define end_streams() __asm__ volatile("sfence" ::: "memory")
#else
#define stream(at, v) *at = v
#define end_streams()
#endif

)";

constexpr const char* launcher = R"(
void {name}(void** arguments, unsigned first, unsigned end, unsigned blocks, void* shared) {{
  for (unsigned block = first; block < end; ++block) {{
    block_of_{name}(block, blocks, shared{arguments});
  }}
  end_streams();
}}
)";

}  // namespace

Dialect host_c() {
  return {.extension = "c",
          .entry = "static void block_of_{name}",
          .shared_array = "{type}* restrict {name} = ({type}*)(shared + {offset})",
          .restrict_qualifier = "restrict",
          .thread_index = "0",
          .block_index = "block",
          .block_count = "blocks",
          .barrier = "",  // One thread has nobody to wait for.
          .int64 = "long",
          .streaming_load = "*{address}",
          .streaming_store = "stream({address}, {value})",
          .vector_arithmetic = true,
          .dynamic_shared = true,
          .widen_f16 = "{result} = widen_f16_{lanes}({bits})",
          .atomic_add = "__atomic_fetch_add({address}, {value}, __ATOMIC_RELAXED)",
          .device_fence = "end_streams(); __atomic_thread_fence(__ATOMIC_SEQ_CST)",
          .real_atomic_add = "atomic_add_{type}({address}, {value})",
          .prefetch = "__builtin_prefetch({address}, 0, 2)",
          .prelude = prelude,
          .splat = "splat({type}, {x})",
          .pack = "(({type}){{{values}}})",
          .convert = "__builtin_convertvector({x}, {type})",
          .lane = "{vector}[{lane}]",
          .permute = "permute({mask}, {a}, {b}, {lanes})",
          .block_parameters = "unsigned block, unsigned blocks, char* restrict shared",
          .launcher = launcher,
          .argument = "*({type}*)arguments[{index}]"};
}

}  // namespace kiln::cpu
