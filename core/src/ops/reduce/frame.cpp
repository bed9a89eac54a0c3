#include "ops/reduce/frame.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace kiln::reduce {

using codegen::Scalar;
using codegen::scalar_of;

namespace {

// By powers of two. ptxas makes a real division of `/` and `%`, even by those.
Value quotient(const Value& n, int divisor) {
  return n >> std::countr_zero(static_cast<unsigned>(divisor));
}
Value modulo(const Value& n, int divisor) { return n & (divisor - 1); }

}  // namespace

Frame::Frame(std::string name, Formula formula, const Target& target, const Tiling& tiling)
    : k_(std::move(name), tiling.threads + tiling.helpers),
      formula_(std::move(formula)),
      t_(tiling),
      // Without shuffles each exchange costs two barriers, so one trip through memory does more.
      warp_(target.has_shuffles ? target.subgroup_width : 4),
      rows_(k_.parameter("rows", Scalar::u32)),
      parts_(k_.parameter("parts", Scalar::u32)),
      last_columns_(k_.parameter("last_columns", Scalar::u32)),
      out_(k_.pointer_parameter("out", scalar_of(formula_.result_dtype()))),
      out_ld_(k_.parameter("ldout", Scalar::u64)),
      thread_(k_.thread_index()),
      lane_(modulo(thread_, t_.lanes)),
      team_(quotient(modulo(thread_, t_.threads), t_.lanes)),
      group_(k_.block_index() / parts_),
      part_index_(k_.block_index() - group_ * parts_),
      first_row_(group_ * t_.block_rows()),
      columns_(select(part_index_ + 1 < parts_, k_.constant(Scalar::u32, t_.part_columns()),
                      last_columns_)),
      part_(t_.rows) {
  for (int input = 0; input < formula_.inputs; ++input) {
    const std::string x = "x" + std::to_string(input);
    const Pointer start =
        k_.pointer_parameter(x, scalar_of(formula_.dtype)).advanced(part_index_, t_.part_columns());
    const Value ld = k_.parameter("ld" + x, Scalar::u64);
    for (int r = 0; r < t_.rows; ++r) {
      // Past the last row a team reads that one again, so that its loads need no branch.
      const Value row = min(first_row_ + row_in_block(k_.constant(Scalar::u32, r)), rows_ - 1);
      part_[r].push_back(start + row.to(Scalar::u64) * ld);
    }
  }
  for (int scalar = 0; scalar < formula_.scalars; ++scalar)
    scalars_.push_back(k_.parameter("s" + std::to_string(scalar), out_.element()));
  for (int r = 0; r < t_.rows; ++r)
    running_.emplace_back(
        k_.constant(out_.element(), formula_.identity, t_.keeps_lanes ? t_.vector : 1));
}

Value Frame::vector_columns() const { return columns_ - modulo(columns_, t_.vector); }

Value Frame::identity() { return k_.constant(out_.element(), formula_.identity); }

Value Frame::fold_lanes(const Value& vector) const {
  std::vector<Value> lanes;
  lanes.reserve(vector.lanes());
  for (int lane = 0; lane < vector.lanes(); ++lane) lanes.push_back(vector.lane(lane));
  return formula_.folded(std::move(lanes));
}

/// The terms of a vector from each input, combined unless the tiling keeps lanes.
Value Frame::term_of(const std::vector<Value>& vectors) const {
  if (t_.keeps_lanes && formula_.term_takes_vectors) return formula_.term(vectors, scalars_);
  std::vector<Value> terms;
  for (int lane = 0; lane < vectors.front().lanes(); ++lane) {
    std::vector<Value> elements;
    elements.reserve(vectors.size());
    for (const Value& vector : vectors) elements.push_back(vector.lane(lane));
    terms.push_back(formula_.term(elements, scalars_));
  }
  return t_.keeps_lanes ? pack(terms) : formula_.folded(std::move(terms));
}

void Frame::add(const Sources& sources, const Value& columns, Cache cache) {
  const Value whole = columns - modulo(columns, t_.turn_columns());
  k_.repeat(0, whole, t_.turn_columns(),
            [&](const Value& first) { add_turn(sources, first, std::nullopt, cache); });
  k_.when(whole < columns, [&] { add_turn(sources, whole, columns, cache); });
}

/// Past an `end`, a thread loads the last vector again and drops its terms. A branch round each
/// load would keep it from starting before the one ahead of it had been used.
void Frame::add_turn(const Sources& sources, const Value& first, const std::optional<Value>& end,
                     Cache cache) {
  const Value mine = first + lane_ * t_.vector;
  const int step = t_.lanes * t_.vector;
  const auto place = [&](const Pointer& source, int load) {
    return end ? source + min(mine + load * step, *end - t_.vector) : source + mine + load * step;
  };

  std::vector<std::vector<Value>> loaded;
  for (const std::vector<Pointer>& row : sources) {
    for (int load = 0; load < t_.loads; ++load) {
      std::vector<Value>& vectors = loaded.emplace_back();
      for (const Pointer& source : row)
        vectors.push_back(place(source, load).load(t_.vector, cache));
    }
  }
  for (int r = 0; r < t_.rows; ++r) {
    std::vector<Value> terms;
    for (int load = 0; load < t_.loads; ++load) {
      const Value term = term_of(loaded[r * t_.loads + load]);
      terms.push_back(end ? select(mine + load * step < *end, term, identity()) : term);
    }
    running_[r].set(formula_.combined(running_[r].get(), formula_.folded(std::move(terms))));
  }
}

void Frame::add_leftovers() {
  k_.repeat(vector_columns() + lane_, columns_, t_.lanes, [&](const Value& column) {
    for (int r = 0; r < t_.rows; ++r) {
      std::vector<Value> elements;
      for (const Pointer& source : part_[r]) elements.push_back((source + column).load());
      running_[r].set(formula_.combined(running_[r].get(), term_of(elements)));
    }
  });
}

/// The teams of a warp take neighbouring rows, so each of its loads covers one run of memory.
Value Frame::row_in_block(const Value& row_of_team) const {
  const int together = std::clamp(32 / t_.lanes, 1, t_.threads / t_.lanes);
  return (quotient(team_, together) * t_.rows + row_of_team) * together + modulo(team_, together);
}

/// Combines each value over `width` threads. While a thread has several, it keeps half of them and
/// gives its partner the rest. That takes few exchanges, and leaves the results in order across the
/// threads, so that one store writes many.
std::vector<Value> Frame::combine_lanes(std::vector<Value> values, int width) {
  const codegen::Team team(k_, width);
  for (int mask = width / 2; mask > 0; mask /= 2) {
    if (values.size() == 1) {
      values[0] = formula_.combined(values[0], team.exchange_xor(values[0], mask));
      continue;
    }
    const Value lower = equal(team.lane() & mask, 0);
    std::vector<Value> kept;
    for (std::size_t i = 0, half = values.size() / 2; i < half; ++i) {
      const Value given = select(lower, values[i + half], values[i]);
      kept.push_back(formula_.combined(select(lower, values[i], values[i + half]),
                                       team.exchange_xor(given, mask)));
    }
    values = std::move(kept);
  }
  return values;
}

void Frame::write(const Value& row_in_block, const Value& value) {
  const Value row = first_row_ + row_in_block;
  k_.when(row < rows_, [&] {
    (out_ + part_index_ + (formula_.all ? group_ : row).to(Scalar::u64) * out_ld_).store(value);
  });
}

void Frame::finish() {
  if (t_.keeps_lanes) {
    for (const codegen::Variable& vector : std::exchange(running_, {}))
      running_.emplace_back(fold_lanes(vector));
  }
  if (t_.vector > 1) add_leftovers();

  std::vector<Value> values;
  for (int r = 0; r < t_.rows; ++r) {
    const Value exists = first_row_ + row_in_block(k_.constant(Scalar::u32, r)) < rows_;
    values.push_back(formula_.all ? select(exists, running_[r].get(), identity())
                                  : running_[r].get());
  }
  if (formula_.all) values = {formula_.folded(std::move(values))};

  // From here on, a block that writes one value is one team with one row.
  const int rows = static_cast<int>(values.size());
  const int lanes = formula_.all ? t_.threads : t_.lanes;
  const int width = std::min(lanes, warp_);
  values = combine_lanes(std::move(values), width);

  const auto for_each_value = [&](const auto& put) {
    const int holders = std::max(width / rows, 1);
    const int held = static_cast<int>(values.size());
    k_.when(equal(modulo(thread_, holders), 0) & (thread_ < t_.threads), [&] {
      for (int i = 0; i < held; ++i) {
        put(formula_.all ? k_.constant(Scalar::u32, 0)
                         : row_in_block(quotient(modulo(thread_, width), holders) * held + i),
            values[i]);
      }
    });
  };
  if (width == lanes) {
    return for_each_value([&](const Value& row, const Value& value) { write(row, value); });
  }

  const int warps = lanes / width;
  const int block_rows = t_.threads / lanes * rows;
  const Pointer slots = k_.shared(out_.element(), block_rows * warps);
  for_each_value([&](const Value& row, const Value& value) {
    (slots + (row * warps + quotient(modulo(thread_, lanes), width))).store(value);
  });
  k_.barrier();
  k_.repeat(thread_, block_rows, k_.threads(), [&](const Value& row) {
    const Pointer first = slots + row * warps;
    std::vector<Value> of_warps;
    of_warps.reserve(warps);
    for (int warp = 0; warp < warps; ++warp) of_warps.push_back((first + warp).load());
    write(row, formula_.folded(std::move(of_warps)));
  });
}

}  // namespace kiln::reduce
