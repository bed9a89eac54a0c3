// The PTX of the GPU tests. Data is f32, which is what a stream can download.
#pragma once

#include <string>

namespace kiln::test::kernels {

/// `add(x, v)`: x[thread] += v.
/// `far_shared(x, offset)`: doubles x[0], by way of dynamic shared memory at a byte offset.
constexpr const char* plain = R"(
.version 8.0
.target sm_75
.address_size 64
.extern .shared .align 4 .b8 dynamic[];

.visible .entry add(.param .u64 p_x, .param .f32 p_v) {
  .reg .b32 %thread; .reg .b64 %x, %at; .reg .f32 %old, %v;
  ld.param.u64 %x, [p_x];
  ld.param.f32 %v, [p_v];
  mov.u32 %thread, %tid.x;
  mul.wide.u32 %at, %thread, 4;
  add.u64 %at, %at, %x;
  ld.global.f32 %old, [%at];
  add.f32 %old, %old, %v;
  st.global.f32 [%at], %old;
  ret;
}

.visible .entry far_shared(.param .u64 p_x, .param .u32 p_offset) {
  .reg .b32 %at, %offset; .reg .b64 %x; .reg .f32 %a, %b;
  ld.param.u64 %x, [p_x];
  ld.param.u32 %offset, [p_offset];
  mov.u32 %at, dynamic;
  add.u32 %at, %at, %offset;
  ld.global.f32 %a, [%x];
  st.volatile.shared.f32 [%at], %a;
  ld.volatile.shared.f32 %b, [%at];
  add.f32 %a, %a, %b;
  st.global.f32 [%x], %a;
  ret;
}
)";

/// `produce(x, v)`: lets its dependents start, sleeps for some milliseconds, and sets x[0] = v.
/// `consume(x)`: copies x[0] to x[1] before it waits for its predecessor, and to x[2] after.
constexpr const char* dependent = R"(
.version 8.0
.target sm_90
.address_size 64

.visible .entry produce(.param .u64 p_x, .param .f32 p_v) {
  .reg .pred %more; .reg .b32 %naps; .reg .b64 %x; .reg .f32 %v;
  ld.param.u64 %x, [p_x];
  ld.param.f32 %v, [p_v];
  griddepcontrol.launch_dependents;
  mov.u32 %naps, 0;
NAP:
  nanosleep.u32 10000;
  add.u32 %naps, %naps, 1;
  setp.lt.u32 %more, %naps, 1000;
  @%more bra NAP;
  st.volatile.global.f32 [%x], %v;
  ret;
}

.visible .entry consume(.param .u64 p_x) {
  .reg .b64 %x; .reg .f32 %v;
  ld.param.u64 %x, [p_x];
  ld.volatile.global.f32 %v, [%x];
  st.volatile.global.f32 [%x+4], %v;
  griddepcontrol.wait;
  ld.volatile.global.f32 %v, [%x];
  st.volatile.global.f32 [%x+8], %v;
  ret;
}
)";

/// `neighbour(x)`, with one thread a block: each block puts its index in its shared memory, and
/// sets x[block] to what the next block of its cluster holds there.
inline std::string cluster(const std::string& directive = "") {
  return R"(
.version 8.0
.target sm_90
.address_size 64

.visible .entry neighbour(.param .u64 p_x) )" +
         directive + R"( {
  .shared .align 4 .f32 mine;
  .reg .b32 %block, %rank, %size, %here, %there; .reg .b64 %x; .reg .f32 %v;
  ld.param.u64 %x, [p_x];
  mov.u32 %block, %ctaid.x;
  cvt.rn.f32.u32 %v, %block;
  st.shared.f32 [mine], %v;
  barrier.cluster.arrive;
  barrier.cluster.wait;

  mov.u32 %rank, %cluster_ctarank;
  mov.u32 %size, %cluster_nctarank;
  add.u32 %rank, %rank, 1;
  rem.u32 %rank, %rank, %size;
  mov.u32 %here, mine;
  mapa.shared::cluster.u32 %there, %here, %rank;
  ld.shared::cluster.f32 %v, [%there];
  mad.wide.u32 %x, %block, 4, %x;
  st.global.f32 [%x], %v;

  // No block may end while another can still read its shared memory.
  barrier.cluster.arrive;
  barrier.cluster.wait;
  ret;
}
)";
}

/// `mirror(x, arrived)`: each block sets x[block] to its index, passes a grid barrier, and copies
/// x[blocks - 1 - block] to x[blocks + block]. A barrier that cannot complete gives up in about a
/// second and writes nothing. Nor does a launch that lacks the workspace which the driver gives to
/// cooperative ones, in two environment registers.
constexpr const char* cooperative = R"(
.version 8.0
.target sm_75
.address_size 64

.visible .entry mirror(.param .u64 p_x, .param .u64 p_arrived) {
  .reg .pred %p; .reg .b32 %r, %s, %block, %blocks, %naps; .reg .b64 %x, %arrived, %at; .reg .f32 %v;
  mov.u32 %r, %tid.x;
  setp.ne.u32 %p, %r, 0;
  @%p bra DONE;
  mov.u32 %r, %envreg1;
  mov.u32 %s, %envreg2;
  or.b32 %r, %r, %s;
  setp.eq.u32 %p, %r, 0;
  @%p bra DONE;

  ld.param.u64 %x, [p_x];
  ld.param.u64 %arrived, [p_arrived];
  mov.u32 %block, %ctaid.x;
  mov.u32 %blocks, %nctaid.x;
  cvt.rn.f32.u32 %v, %block;
  mad.wide.u32 %at, %block, 4, %x;
  st.global.f32 [%at], %v;

  red.release.gpu.global.add.u32 [%arrived], 1;
  mov.u32 %naps, 0;
WAIT:
  add.u32 %naps, %naps, 1;
  setp.gt.u32 %p, %naps, 100000;
  @%p bra DONE;
  nanosleep.u32 10000;
  ld.acquire.gpu.global.u32 %r, [%arrived];
  setp.lt.u32 %p, %r, %blocks;
  @%p bra WAIT;

  sub.u32 %r, %blocks, %block;
  sub.u32 %r, %r, 1;
  mad.wide.u32 %at, %r, 4, %x;
  ld.global.f32 %v, [%at];
  add.u32 %r, %blocks, %block;
  mad.wide.u32 %at, %r, 4, %x;
  st.global.f32 [%at], %v;
DONE:
  barrier.sync 0;  // Keeps every warp resident, so that the grid does fill the device.
  ret;
}
)";

}  // namespace kiln::test::kernels
