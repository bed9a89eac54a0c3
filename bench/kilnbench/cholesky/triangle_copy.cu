// Copies lower triangles, with no other work. A warp takes ROWS rows of a matrix, and goes along
// them. The text in front of this file defines Real, ORDER, ROWS and GRAIN, the entries to a
// multiple of which each row's ends are moved outwards.

__global__ void triangle_copy(const Real* a, Real* l, unsigned count) {
  constexpr unsigned bands = (ORDER + ROWS - 1) / ROWS;
  const unsigned warp = blockIdx.x * (blockDim.x / 32) + threadIdx.x / 32;
  if (warp / bands >= count) return;
  const int top = warp % bands * ROWS;
  const long long corner = (1LL * (warp / bands) * ORDER + top) * ORDER;
  a += corner & -GRAIN;
  l += corner & -GRAIN;

#pragma unroll 1
  for (int step = threadIdx.x % 32; step < top + ROWS + 2 * (GRAIN - 1); step += 32) {
    Real values[ROWS];
    int places[ROWS];
#pragma unroll
    for (int i = 0; i < ROWS; ++i) {
      const int start = int(corner % GRAIN) + i * ORDER;
      const int place = (start & -GRAIN) + step;
      places[i] = top + i < ORDER && (place & -GRAIN) <= start + top + i ? place : -1;
      if (places[i] >= 0) values[i] = a[place];
    }
#pragma unroll
    for (int i = 0; i < ROWS; ++i) {
      if (places[i] >= 0) l[places[i]] = values[i];
    }
  }
}
