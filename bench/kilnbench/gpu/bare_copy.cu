// Reads `reads` vectors and writes `writes`, with no other work. Each block takes an equal share of
// both, of at most DEPTH vectors a thread, and a thread issues all its loads before it stores.
// The text in front of this file defines DEPTH and IS_STREAMING.

__device__ uint4 load(const uint4* from) { return IS_STREAMING ? __ldcs(from) : *from; }

__device__ uint4 mix(uint4 a, uint4 b) { return {a.x ^ b.x, a.y ^ b.y, a.z ^ b.z, a.w ^ b.w}; }

__global__ void bare_copy(const uint4* from, unsigned reads, unsigned read_share, uint4* to,
                          unsigned writes, unsigned write_share, unsigned reads_target) {
  const unsigned first_read = blockIdx.x * read_share, first_write = blockIdx.x * write_share;
  const unsigned read_end = min(first_read + read_share, reads);
  const unsigned write_end = min(first_write + write_share, writes);
#if __CUDA_ARCH__ >= 900
  asm volatile("griddepcontrol.wait; griddepcontrol.launch_dependents;" ::: "memory");
#endif

  uint4 fresh[DEPTH] = {}, old[DEPTH] = {};
#pragma unroll
  for (unsigned i = 0; i < DEPTH; ++i) {
    const unsigned place = i * blockDim.x + threadIdx.x;
    if (first_read + place < read_end) fresh[i] = load(from + first_read + place);
    if (reads_target && first_write + place < write_end) old[i] = load(to + first_write + place);
  }

  uint4 all = {};
#pragma unroll
  for (unsigned i = 0; i < DEPTH; ++i) all = mix(all, fresh[i]);
  // Without this, a thread that has nothing to write would not have to read.
  if ((all.x ^ all.y ^ all.z ^ all.w) == 0x9e3779b9) *to = all;

#pragma unroll
  for (unsigned i = 0; i < DEPTH; ++i) {
    const unsigned place = first_write + i * blockDim.x + threadIdx.x;
    if (place >= write_end) return;
    if (IS_STREAMING) {
      __stcs(to + place, mix(all, old[i]));
    } else {
      to[place] = mix(all, old[i]);
    }
  }
}
