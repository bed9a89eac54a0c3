// A thread works through a whole matrix, row by row, straight in global memory. With no barrier and
// no shared memory it suits a CPU, and it takes any order on any device.
#include <algorithm>

#include "ops/cholesky/families.hpp"
#include "ops/cholesky/frame.hpp"
#include "ops/parameters.hpp"

namespace kiln::cholesky {
namespace {

/// The sum of `a(i) * b(i)` from `first` to before `end`. Several sums hide the FMA's latency.
Value dot(Builder& k, const Task& task, const Value& first, const Value& end, const auto& a,
          const auto& b) {
  constexpr int ways = 4;
  codegen::FieldArray sums(ways, k.constant(codegen::scalar_of(task.dtype), 0));
  const auto add = [&](int way, const Value& i) {
    const Value left = a(i).load();
    const Value right = b(i).load();
    sums[way] = fma(left, right, sums[way]);
  };
  const Value tail = end - (end - first) % ways;
  k.repeat(first, tail, ways, [&](const Value& i) {
    for (int way = 0; way < ways; ++way) add(way, i + way);
  });
  k.repeat(tail, end, 1, [&](const Value& i) { add(0, i); });
  for (int way = 1; way < ways; ++way) sums[0] += sums[way];
  return sums[0];
}

void factor_rows(Builder& k, const Task& task, const Frame& frame) {
  Pivots pivots(k, task);
  k.repeat(0, frame.order(), 1, [&](const Value& i) {
    const Pointer given = frame.a().row(i);
    const Pointer row = frame.l().row(i);
    const auto remainder = [&](const Value& j, const Pointer& earlier) {
      const Value sum = dot(
          k, task, 0, j, [&](const Value& c) { return row + c; },
          [&](const Value& c) { return earlier + c; });
      return (given + j).load() - sum;
    };
    k.repeat(0, i, 1, [&](const Value& j) {
      const Pointer earlier = frame.l().row(j);
      const Value rest = remainder(j, earlier);
      const Value entry = rest / (earlier + j).load();
      (row + j).store(entry);
    });
    k.when(pivots.sound(), [&] {
      const Value root = sqrt(pivots.next(i, remainder(i, row)));
      (row + i).store(root);
    });
  });
  frame.report(pivots.status());
}

void solve_column(Builder& k, const Task& task, const Frame& frame, const Value& column) {
  const View& l = frame.l();
  const auto x = [&](const Value& i) { return frame.x().row(i) + column; };
  const auto finish = [&](const Value& i, const View& source, const Value& sum) {
    const Value rest = (source.row(i) + column).load() - sum;
    const Value unknown = rest / (l.row(i) + i).load();
    x(i).store(unknown);
  };
  if (task.solves_lower()) {
    k.repeat(0, frame.order(), 1, [&](const Value& i) {
      const auto along_row = [&](const Value& j) { return l.row(i) + j; };
      finish(i, frame.b(), dot(k, task, 0, i, along_row, x));
    });
  }
  if (task.solves_upper()) {
    k.repeat(0, frame.order(), 1, [&](const Value& done) {
      const Value i = frame.order() - 1 - done;
      const auto down_column = [&](const Value& j) { return l.row(j) + i; };
      finish(i, task.solves_lower() ? frame.x() : frame.b(),
             dot(k, task, i + 1, frame.order(), down_column, x));
    });
  }
}

class Serial final : public BatchedGenerator {
 public:
  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    ParameterReader reader(parameters);
    const int threads = reader.get("threads", std::min(64, target.max_threads), 1, 1024);
    reader.finish();

    const Task task = to_task(problem);
    Builder k("kiln_cholesky_serial", threads);
    const Frame frame(k, task, threads, k.thread_index());
    k.await_predecessor();
    k.when(frame.exists(), [&] {
      if (task.factors()) factor_rows(k, task, frame);
      if (!task.factors()) frame.report(0);
      if (!task.solves()) return;
      k.repeat(0, task.right_hand_sides, 1,
               [&](const Value& column) { solve_column(k, task, frame, column); });
    });
    return candidate(k, task, target, threads);
  }
};

}  // namespace

std::unique_ptr<Generator> serial() { return std::make_unique<Serial>(); }

}  // namespace kiln::cholesky
