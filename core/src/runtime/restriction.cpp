#include "kiln/restriction.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <numeric>
#include <optional>

#include "fail.hpp"
#include "runtime/layout.hpp"
#include "runtime/state.hpp"

namespace kiln {

struct detail::RestrictionState {
  struct Tables {
    Matrix index;
    std::optional<Matrix> inverse;
  };

  std::vector<std::int32_t> index;
  std::int64_t points;
  std::int64_t size;
  Restriction::Sums sums;

  std::mutex mutex{};
  std::map<const DeviceState*, Tables> tables{};  ///< They keep their device alive.
};

namespace {

using detail::RestrictionState;

template <class T>
std::shared_ptr<RestrictionState> checked_restriction(std::span<const T> index, std::int64_t points,
                                                      std::int64_t size, Restriction::Sums sums) {
  constexpr std::int64_t most = Restriction::max_entries;
  if (size < 0 || size > most) reject("the size is {}, but must be from 0 to {}", size, most);
  if (points < 1 || points > most)
    reject("an element has {} points, but must have from 1 to {}", points, most);
  if (std::ssize(index) > most)
    reject("the index has {} entries, and the limit is {}", index.size(), most);
  if (index.size() % points != 0)
    reject("the index has {} entries, which are not rows of {} points", index.size(), points);

  std::vector<std::int32_t> narrow(index.size());
  for (std::size_t i = 0; i < index.size(); ++i) {
    if (index[i] >= size) {
      reject("the index of point {} of element {} is {}, but must be below the size, {}",
             i % points, i / points, index[i], size);
    }
    narrow[i] = static_cast<std::int32_t>(std::max<T>(index[i], -1));
  }
  return std::make_shared<RestrictionState>(std::move(narrow), points, size, sums);
}

/// A counting sort, into the form that `View::inverse` describes.
std::vector<std::int32_t> inverse_of(std::span<const std::int32_t> index, std::int64_t size) {
  std::vector<std::int32_t> table(size + 1 + index.size());
  const auto starts = std::span(table).first(size + 1);
  for (const std::int32_t entry : index) {
    if (entry >= 0) ++starts[entry];
  }
  std::partial_sum(starts.begin(), starts.end(), starts.begin());
  for (std::size_t place = index.size(); place-- > 0;) {
    if (index[place] >= 0)
      table[size + 1 + --starts[index[place]]] = static_cast<std::int32_t>(place);
  }
  return table;
}

Matrix upload_table(const Device& device, std::span<const std::int32_t> values,
                    std::int64_t columns) {
  const Matrix table(device.allocate(values.size_bytes()), DType::i32, std::ssize(values) / columns,
                     columns, columns);
  device.create_stream().upload<std::int32_t>(table, values);
  return table;
}

RestrictionState::Tables tables_on(const Device& device, RestrictionState& state) {
  const std::scoped_lock lock(state.mutex);
  const detail::DeviceState* key = state_of(device).get();
  if (!state.tables.contains(key)) {
    RestrictionState::Tables made{upload_table(device, state.index, state.points), std::nullopt};
    if (state.sums == Restriction::Sums::ordered) {
      const std::vector<std::int32_t> inverse = inverse_of(state.index, state.size);
      made.inverse = upload_table(device, inverse, std::ssize(inverse));
    }
    state.tables.emplace(key, std::move(made));
  }
  return state.tables.at(key);
}

}  // namespace

Restriction::Restriction(std::span<const std::int32_t> index, std::int64_t points,
                         std::int64_t size, Sums sums)
    : Handle(checked_restriction(index, points, size, sums)) {}

Restriction::Restriction(std::span<const std::int64_t> index, std::int64_t points,
                         std::int64_t size, Sums sums)
    : Handle(checked_restriction(index, points, size, sums)) {}

std::int64_t Restriction::points() const { return state_->points; }
std::int64_t Restriction::size() const { return state_->size; }
Restriction::Sums Restriction::sums() const { return state_->sums; }
std::span<const std::int32_t> Restriction::index() const { return state_->index; }

View Restriction::operator()(const View& vectors) const {
  if (vectors.kind() != View::Kind::strided)
    reject("a restriction takes a strided view, but this one is {}", name_of(vectors.kind()));
  if (vectors.shape().back() != size()) {
    reject("the vector has {} entries, but the restriction was made for {}", vectors.shape().back(),
           size());
  }
  const auto behind = [](std::int64_t first, const Axes& rest) {
    Axes all{first};
    all.resize(rest.size() + 1);
    std::ranges::copy(rest, all.data() + 1);
    return all;
  };
  Axes shape = behind(elements(), vectors.shape());
  shape[shape.size() - 1] = points();

  const auto [index, inverse] =
      tables_on(Device(state_of(vectors.buffer())->allocation->device), *state_);
  View view = View::indexed(vectors.buffer(), vectors.dtype(), shape, behind(0, vectors.strides()),
                            index, size(), vectors.origin());
  view.inverse_ = inverse;
  return view;
}

View Restriction::operator()(const Matrix& vectors) const {
  const Buffer& buffer = vectors.buffer();
  return (*this)(
      vectors.rows() == 1
          ? View(buffer, vectors.dtype(), {vectors.columns()}, {1})
          : View(buffer, vectors.dtype(), {vectors.rows(), vectors.columns()}, {vectors.ld(), 1}));
}

}  // namespace kiln
