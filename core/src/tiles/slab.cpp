#include "tiles/slab.hpp"

namespace kiln::tiles {

void Slab::for_each_access(Builder& builder, const Pointer& shared, const View& array,
                           const Value& first, const Value& count, const Move& move) const {
  const auto access = [&](const Index& index) {
    const Value flat = index.varying + index.fixed;
    const Value element = flat / points;
    move(shared.advanced(element, pitch - points) + index.varying + index.fixed,
         array.has_no_gaps() ? array.of({first}, 0) + index.varying + index.fixed
                             : array.of({first + element}, flat - element * points));
  };
  const Value mine = builder.thread_index() * lanes;
  const int stride = builder.threads() * lanes;
  const int whole_turns = elements * points / stride;

  // A full slab needs no test for each access, so that they are all on their way at once.
  constexpr int most_unrolled = 48;
  const Value is_unrolled = whole_turns <= most_unrolled ? equal(count, elements) : Value(false);
  builder.when(is_unrolled, [&] {
    for (int turn = 0; turn < whole_turns && turn < most_unrolled; ++turn)
      access({mine, turn * stride});
  });
  builder.repeat(select(is_unrolled, mine + whole_turns * stride, mine), count * points, stride,
                 [&](const Value& index) { access({index}); });
}

void Slab::load(Builder& builder, const Pointer& shared, const View& array, const Value& first,
                const Value& count) const {
  for_each_access(
      builder, shared, array, first, count,
      [&](const Pointer& to, const Pointer& from) { builder.copy_async(to, from, lanes); });
}

void Slab::store(Builder& builder, const Pointer& shared, const View& array, const Value& first,
                 const Value& count) const {
  for_each_access(builder, shared, array, first, count,
                  [&](const Pointer& from, const Pointer& to) { to.store(from.load(lanes)); });
}

}  // namespace kiln::tiles
