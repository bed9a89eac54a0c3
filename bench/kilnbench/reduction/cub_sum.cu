// CUB's row sums, for ctypes. With no workspace, a call gives the size of the one that it needs.
#include <cuda_bf16.h>
#include <thrust/iterator/counting_iterator.h>
#include <thrust/iterator/transform_iterator.h>

#include <cstdint>
#include <cub/device/device_reduce.cuh>
#include <cub/device/device_segmented_reduce.cuh>

struct Call {
  void* workspace;
  std::size_t workspace_bytes;
  const void* x;
  void* result;
  std::int64_t rows;
  std::int64_t columns;
  cudaStream_t stream;
};

namespace {

template <class Sum>
struct Add {
  __device__ Sum operator()(Sum a, Sum b) const { return a + b; }
};

struct RowStart {
  int columns;
  __host__ __device__ int operator()(int row) const { return row * columns; }
};

// CUB tunes for its own plus, but that would add 16-bit numbers in 16 bits.
template <class T, class Sum>
using Plus = std::conditional_t<std::is_same_v<T, Sum>, cuda::std::plus<>, Add<Sum>>;

// Offsets are 32-bit and computed, which is CUB's fastest form.
template <class T, class Sum>
cudaError_t segmented(Call& c) {
  const auto starts = thrust::make_transform_iterator(thrust::counting_iterator<int>(0),
                                                      RowStart{static_cast<int>(c.columns)});
  return cub::DeviceSegmentedReduce::Reduce(
      c.workspace, c.workspace_bytes, static_cast<const T*>(c.x), static_cast<Sum*>(c.result),
      c.rows, starts, starts + 1, Plus<T, Sum>{}, Sum{}, c.stream);
}

template <class T, class Sum>
cudaError_t row_by_row(Call& c) {
  cudaError_t status = cudaSuccess;
  for (std::int64_t row = 0; row < c.rows && status == cudaSuccess; ++row) {
    status = cub::DeviceReduce::Reduce(
        c.workspace, c.workspace_bytes, static_cast<const T*>(c.x) + row * c.columns,
        static_cast<Sum*>(c.result) + row, static_cast<int>(c.columns), Plus<T, Sum>{}, Sum{},
        c.stream);
  }
  return status;
}

}  // namespace

extern "C" {
int cub_version() { return CUB_VERSION; }
int segmented_f64(Call* c) { return segmented<double, double>(*c); }
int segmented_f32(Call* c) { return segmented<float, float>(*c); }
int segmented_bf16(Call* c) { return segmented<__nv_bfloat16, float>(*c); }
int row_by_row_f64(Call* c) { return row_by_row<double, double>(*c); }
int row_by_row_f32(Call* c) { return row_by_row<float, float>(*c); }
int row_by_row_bf16(Call* c) { return row_by_row<__nv_bfloat16, float>(*c); }
}
