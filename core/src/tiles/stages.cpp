#include "tiles/stages.hpp"

#include "numeric.hpp"

namespace kiln::tiles {

Value load(Builder& builder, const Place& place, int lanes, Cache cache) {
  const Variable value(builder.constant(place.at.element(), 0, lanes));
  builder.when(place.exists, [&] { value.set(place.at.load(lanes, cache)); });
  return value.get();
}

Tile load(Builder& builder, std::span<const Place> places, int lanes, Cache cache) {
  return map(places.size(), [&](std::size_t i) { return load(builder, places[i], lanes, cache); });
}

void load_block(Builder& builder, const Pointer& to, const Pointer& from, int bytes,
                const Value& thread, int threads) {
  constexpr int words = 4;
  builder.repeat(thread * words, bytes / 4, threads * words, [&](const Value& at) {
    builder.copy_async(to.as(Scalar::u32) + at, from.as(Scalar::u32) + at, words);
  });
}

void prefetch(Builder& builder, const View& array, const Run& run, std::int64_t entries, int step,
              const Value& thread, int threads) {
  const auto for_each = [&](const Value& count, const auto& place_of) {
    builder.repeat(thread, count, threads, [&](const Value& n) {
      const Place place = place_of(n);
      builder.when(place.exists, [&] { builder.prefetch(place.at); });
    });
  };
  const auto place_in = [&](const Value& element, const Value& entry) {
    return array.from(run.first + element).at({entry / array.points()}, {entry % array.points()});
  };
  if (array.layout().is_indexed()) {
    for_each(run.count * entries,
             [&](const Value& n) { return place_in(n / entries, n % entries); });
  } else if (array.layout().kind == Layout::Kind::packed) {
    const auto each = ceil_div<std::int64_t>(entries, step);
    for_each(run.count * each, [&](const Value& n) {
      return Place{array.from(run.first + n / each)[n % each * step]};
    });
  } else if (array.layout().is_interleaved()) {
    const int each = ceil_div(run.most, step);
    for_each(entries * each, [&](const Value& n) {
      return place_in(min(n % each * step, run.count - 1), n / each);
    });
  }
}

Value contract(const std::optional<Value>& sum, double weight, const Value& x) {
  return sum ? fma(x, weight, *sum) : x * weight;
}

std::optional<Value> contract(std::optional<Value> sum, std::span<const std::int32_t> columns,
                              std::span<const double> weights, const std::function<Value(int)>& x) {
  for (std::size_t i = 0; i < columns.size(); ++i) sum = contract(sum, weights[i], x(columns[i]));
  return sum;
}

void contract(Builder& builder, const MatrixCore& core, std::span<const Variable* const> sums,
              Tile a, Tile b) {
  for (Tile* fragment : {&a, &b}) {
    for (Value& value : *fragment) value = value.to(Scalar::f64);
  }
  const Tile before = map(sums.size(), [&](std::size_t i) { return sums[i]->get(); });
  const Tile after = builder.mma(core, a, b, before);
  for (std::size_t i = 0; i < sums.size(); ++i) sums[i]->set(after[i]);
}

Tile map(std::size_t size, const std::function<Value(std::size_t)>& function) {
  Tile tile;
  tile.reserve(size);
  for (std::size_t i = 0; i < size; ++i) tile.push_back(function(i));
  return tile;
}

// Each round swaps the two corners of every square of twice `side`.
Tile transpose(Builder& builder, Tile square) {
  const auto lanes = static_cast<int>(square.size());
  for (int side = 1; side < lanes; side *= 2) {
    std::vector<int> upper;
    std::vector<int> lower;
    for (int j = 0; j < lanes; ++j) {
      upper.push_back((j & side) == 0 ? j : lanes + j - side);
      lower.push_back(upper.back() + side);
    }
    for (int i = 0; i < lanes; ++i) {
      if ((i & side) != 0) continue;
      const Value top = square[i];
      square[i] = builder.permute(top, square[i + side], upper);
      square[i + side] = builder.permute(top, square[i + side], lower);
    }
  }
  return square;
}

void store(Builder& builder, std::span<const Place> places, const Tile& values, Write write) {
  for (std::size_t i = 0; i < places.size(); ++i) {
    builder.when(places[i].exists, [&] {
      if (write == Write::atomic_add) {
        places[i].at.atomic_add(values[i]);
      } else {
        places[i].at.store(values[i], write == Write::streaming ? Cache::streaming : Cache::normal);
      }
    });
  }
}

}  // namespace kiln::tiles
