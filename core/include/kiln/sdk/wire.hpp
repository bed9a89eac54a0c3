// The format of the records that cross the plugin ABI.
//
// Numbers, enumerations and handles are stored as the host stores them. A string, list or map is a
// 64-bit count and then its items; an optional is a flag and then its value. A struct is its size
// in bytes and then the members that its `fields` function lists.
//
// Both sides are of one version, so a record's members may change. The encoding itself may not: the
// key of a stored tuning record has a digest of a user's term in it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <vector>

#include "kiln/error.hpp"
#include "kiln/launch_config.hpp"
#include "kiln/types.hpp"

namespace kiln {

using Bytes = std::vector<std::byte>;

template <class T>
Bytes bytes_of(std::span<const T> values) {
  const auto bytes = std::as_bytes(values);
  return {bytes.begin(), bytes.end()};
}

void fields(auto& io, Dim3& d) { io(d.x, d.y, d.z); }
void fields(auto& io, Resources& r) {
  io(r.registers, r.spill_bytes, r.shared_bytes, r.local_bytes);
}

namespace wire {

template <class T>
concept Plain = std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, void*>;

template <class T>
concept List = requires(T list) {
  list.data();
  list.resize(0);
};

class Writer {
 public:
  void operator()(const auto&... values) { (put(values), ...); }
  Bytes take() { return std::move(bytes_); }

 private:
  void append(const void* data, std::size_t size) {
    const auto* first = static_cast<const std::byte*>(data);
    bytes_.insert(bytes_.end(), first, first + size);
  }

  template <class T>
  void put(const T& value) {
    if constexpr (Plain<T>) {
      append(static_cast<const void*>(&value), sizeof value);
    } else if constexpr (List<T>) {
      put(std::uint64_t{value.size()});
      if constexpr (Plain<typename T::value_type>) {
        append(value.data(), value.size() * sizeof(typename T::value_type));
      } else {
        for (const auto& item : value) put(item);
      }
    } else {
      std::uint64_t size = 0;
      put(size);
      const std::size_t start = bytes_.size();
      fields(*this, const_cast<T&>(value));  // One list of fields serves both directions.
      size = bytes_.size() - start;
      std::memcpy(&bytes_[start - sizeof size], &size, sizeof size);
    }
  }

  template <class T>
  void put(const std::optional<T>& value) {
    put(value.has_value());
    if (value) put(*value);
  }

  template <class T>
  void put(const std::map<std::string, T>& map) {
    put(std::uint64_t{map.size()});
    for (const auto& [key, value] : map) (*this)(key, value);
  }

  Bytes bytes_;
};

class Reader {
 public:
  explicit Reader(std::span<const std::byte> bytes) : rest_(bytes) {}

  void operator()(auto&... values) { (get(values), ...); }

 private:
  std::span<const std::byte> take(std::size_t size) {
    if (size > rest_.size()) throw Error(Status::failed, "a record is cut short");
    const auto taken = rest_.first(size);
    rest_ = rest_.subspan(size);
    return taken;
  }

  /// A count of items that take at least a byte each.
  std::size_t count() {
    std::uint64_t count = 0;
    get(count);
    if (count > rest_.size()) throw Error(Status::failed, "a record is cut short");
    return count;
  }

  template <class T>
  void get(T& value) {
    if constexpr (Plain<T>) {
      std::memcpy(static_cast<void*>(&value), take(sizeof value).data(), sizeof value);
    } else if constexpr (List<T>) {
      value.resize(count());
      if constexpr (Plain<typename T::value_type>) {
        const auto bytes = take(value.size() * sizeof(typename T::value_type));
        if (!bytes.empty()) std::memcpy(value.data(), bytes.data(), bytes.size());
      } else {
        for (auto& item : value) get(item);
      }
    } else {
      Reader members(take(count()));
      fields(members, value);
    }
  }

  /// Any byte but 0 and 1, copied into a bool, would be undefined behaviour.
  void get(bool& value) { value = take(1).front() != std::byte{0}; }

  template <class T>
  void get(std::optional<T>& value) {
    bool present = false;
    get(present);
    if (present) get(value.emplace());
  }

  template <class T>
  void get(std::map<std::string, T>& map) {
    for (std::size_t left = count(); left > 0; --left) {
      std::string key;
      get(key);
      get(map[key]);
    }
  }

  std::span<const std::byte> rest_;
};

Bytes encode(const auto&... values) {
  Writer writer;
  writer(values...);
  return writer.take();
}

void decode(std::span<const std::byte> bytes, auto&... values) {
  Reader reader(bytes);
  reader(values...);
}

}  // namespace wire

void fields(auto& io, LaunchConfig& config) {
  Dim3 grid = config.grid();
  Dim3 block = config.block();
  std::uint32_t shared_bytes = config.shared_bytes();
  bool dependent = config.dependent_launch();
  bool cooperative = config.cooperative();
  std::optional<Dim3> cluster = config.cluster();
  io(grid, block, shared_bytes, dependent, cooperative, cluster);
  if constexpr (std::is_same_v<decltype(io), wire::Reader&>) {
    config = LaunchConfig(Blocks{grid}, block)
                 .with_shared_bytes(shared_bytes)
                 .with_dependent_launch(dependent)
                 .with_cooperative(cooperative);
    if (cluster) config = config.with_cluster(*cluster);
  }
}

}  // namespace kiln
