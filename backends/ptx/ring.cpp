#include "ptx/ring.hpp"

namespace kiln::ptx {

Ring::Ring(Builder& builder, int stages, int data_bytes, int script_bytes, bool can_suspend)
    : k_(builder),
      stages_(stages),
      data_bytes_(data_bytes),
      script_bytes_(script_bytes),
      can_suspend_(can_suspend),
      data_(k_.shared(Scalar::u8, stages * data_bytes, 1024)),
      scripts_(k_.shared(Scalar::u8, stages * script_bytes)),
      full_(k_.shared(Scalar::u64, stages)),
      empty_(k_.shared(Scalar::u64, stages)),
      tickets_(k_.shared(Scalar::u32, stages)),
      stage_(k_.constant(Scalar::u32, 0)),
      phase_(k_.constant(Scalar::u32, 0)) {}

void Ring::initialise(int producers, int consumers) {
  for (int stage = 0; stage < stages_; ++stage) {
    k_.native("mbarrier.init.shared.b64 [{0}], {1}", {}, {(full_ + stage).address(), producers});
    k_.native("mbarrier.init.shared.b64 [{0}], {1}", {}, {(empty_ + stage).address(), consumers});
  }
}

Pointer Ring::data() const { return data_.advanced(stage_.get(), data_bytes_); }
Pointer Ring::script() const { return scripts_.advanced(stage_.get(), script_bytes_); }
Pointer Ring::ticket() const { return tickets_ + stage_.get(); }
Value Ring::full_barrier() const { return (full_ + stage_.get()).address(); }

// A new barrier counts as having completed the phase before its first, so the first lap is free.
void Ring::wait_until_empty() { wait(empty_, phase_.get() ^ 1); }
void Ring::wait_until_full() { wait(full_, phase_.get()); }

void Ring::wait(const Pointer& barriers, const Value& parity) {
  const Value barrier = (barriers + stage_.get()).address();
  const std::string test = can_suspend_ ? "mbarrier.try_wait" : "mbarrier.test_wait";
  k_.loop([&] {
    k_.break_if(k_.native(test + ".parity.shared.b64 {0}, [{1}], {2}", {{Scalar::boolean}},
                          {barrier, parity})[0]);
  });
}

void Ring::release() {
  k_.native("mbarrier.arrive.shared.b64 _, [{0}]", {}, {(empty_ + stage_.get()).address()});
}

void Ring::advance() {
  const Value next = stage_.get() + 1;
  const Value wraps = equal(next, stages_);
  stage_.set(select(wraps, 0, next));
  phase_.set(select(wraps, phase_.get() ^ 1, phase_.get()));
}

}  // namespace kiln::ptx
