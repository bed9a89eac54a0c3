// Factors MATRICES matrices a block with cuSolverDx, which works in shared memory. Like kiln, it
// reads and writes only lower triangles, out of place. The text in front of this file defines Real,
// ORDER, THREADS, MATRICES, and the strides in shared memory: MATRIX_STEP, ROW_STEP and
// COLUMN_STEP.

__device__ void potrf(Real* matrices, int* statuses);

__global__ void __launch_bounds__(THREADS) factor(const Real* a, Real* l, int* statuses) {
  extern __shared__ __align__(16) Real tiles[];
  constexpr unsigned size = ORDER * ORDER;
  const size_t first = size_t{blockIdx.x} * MATRICES;

  const auto for_each_entry = [&](auto action) {
#pragma unroll 4
    for (unsigned i = threadIdx.x; i < MATRICES * size; i += THREADS) {
      const unsigned row = i % size / ORDER, column = i % ORDER;
      if (column > row) continue;
      action(first * size + i,
             tiles + i / size * MATRIX_STEP + row * ROW_STEP + column * COLUMN_STEP);
    }
  };

  for_each_entry([&](size_t place, Real* entry) {
#if __CUDA_ARCH__ >= 800
    const auto to = static_cast<unsigned>(__cvta_generic_to_shared(entry));
    asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"r"(to), "l"(a + place),
                 "n"(sizeof(Real)));
#else
    *entry = a[place];
#endif
  });
#if __CUDA_ARCH__ >= 800
  asm volatile("cp.async.wait_all;" ::: "memory");
#endif
  __syncthreads();
  potrf(tiles, statuses + first);
  __syncthreads();
  for_each_entry([&](size_t place, const Real* entry) { l[place] = *entry; });
}
