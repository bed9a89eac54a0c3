#include "ptx/ring.hpp"

namespace kiln::ptx {

Ring::Ring(Builder& builder, int stages, int data_bytes, int script_bytes)
    : k_(builder),
      stages_(stages),
      data_bytes_(data_bytes),
      script_bytes_(script_bytes),
      data_(k_.shared(Scalar::u8, stages * data_bytes, 1024)),
      scripts_(k_.shared(Scalar::u8, stages * script_bytes)),
      full_(k_.shared(Scalar::u64, stages)),
      empty_(k_.shared(Scalar::u64, stages)),
      tickets_(k_.shared(Scalar::u32, stages)),
      stage_(k_.variable("stage", k_.constant(Scalar::u32, 0))),
      phase_(k_.variable("phase", k_.constant(Scalar::u32, 0))) {}

void Ring::initialise(int consumers) {
  for (int stage = 0; stage < stages_; ++stage) {
    k_.native("mbarrier.init.shared.b64 [{0}], 1", {}, {(full_ + stage).address()});
    k_.native("mbarrier.init.shared.b64 [{0}], {1}", {}, {(empty_ + stage).address(), consumers});
  }
  order_with_copy_engine();
}

// A barrier orders ordinary accesses only with each other. The engine is another proxy, which could
// otherwise miss a barrier's set-up, or overwrite a stage that a load has yet to read.
void Ring::order_with_copy_engine() { k_.native("fence.proxy.async.shared::cta", {}, {}); }

Pointer Ring::data() const { return data_.advanced(stage_.get(), data_bytes_); }
Pointer Ring::script() const { return scripts_.advanced(stage_.get(), script_bytes_); }
Pointer Ring::ticket() const { return tickets_ + stage_.get(); }
Value Ring::full_barrier() const { return (full_ + stage_.get()).address(); }

// A new barrier counts as having completed the phase before its first, so the first lap is free.
void Ring::wait_until_empty() { wait(empty_, phase_.get() ^ 1); }
void Ring::wait_until_full() { wait(full_, phase_.get()); }

void Ring::wait(const Pointer& barriers, const Value& parity) {
  const Value barrier = (barriers + stage_.get()).address();
  k_.loop([&] {
    k_.break_if(k_.native("mbarrier.try_wait.parity.shared.b64 {0}, [{1}], {2}",
                          {{Scalar::boolean}}, {barrier, parity})[0]);
  });
}

void Ring::release() {
  order_with_copy_engine();
  k_.native("mbarrier.arrive.shared.b64 _, [{0}]", {}, {(empty_ + stage_.get()).address()});
}

void Ring::advance() {
  const Value next = stage_.get() + 1;
  const Value wraps = equal(next, stages_);
  stage_.set(select(wraps, 0, next));
  phase_.set(select(wraps, phase_.get() ^ 1, phase_.get()));
}

}  // namespace kiln::ptx
