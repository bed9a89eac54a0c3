#pragma once

#include <algorithm>
#include <cstring>
#include <vector>

#include "builder/declared.hpp"
#include "conformance/subject.hpp"
#include "kiln/builder.hpp"

namespace kiln::test {

/// A test of kernels from the public builder, on arrays of any type.
class Built : public DeviceTest {
 protected:
  Built() : DeviceTest(subject().backend) {}

  /// The most threads in a block, up to `wanted`. The example plugin has one.
  int threads(int wanted) const {
    return std::min(wanted, detail::target_of(device()).max_threads);
  }

  template <class T>
  Buffer upload(const std::vector<T>& values) const {
    std::vector<std::int32_t> words(values.size() * sizeof(T) / 4);
    std::memcpy(words.data(), values.data(), 4 * words.size());
    const Buffer buffer = device().allocate(4 * words.size());
    device().create_stream().upload<std::int32_t>(as_words(buffer), words);
    return buffer;
  }

  template <class T>
  std::vector<T> download(const Buffer& buffer) const {
    const auto words = device().create_stream().download<std::int32_t>(as_words(buffer));
    std::vector<T> values(buffer.size() / sizeof(T));
    std::memcpy(values.data(), words.data(), buffer.size());
    return values;
  }

  /// Runs a kernel with a thread for each item. Its last parameter points to `results` of T.
  template <class T>
  std::vector<T> run(const builder::Builder& k, std::int64_t items, std::size_t results,
                     const auto&... arguments) const {
    const Buffer out = upload(std::vector<T>(results, T{77}));
    const Stream stream = device().create_stream();
    stream.launch(compile(k, device()), k.grid_for(items), arguments..., out);
    stream.synchronize();
    return download<T>(out);
  }

 private:
  static Matrix as_words(const Buffer& buffer) {
    const auto count = static_cast<std::int64_t>(buffer.size() / 4);
    return {buffer, DType::i32, 1, count, count};
  }
};

inline builder::Value global_index(builder::Builder& k) {
  return k.block_index() * k.threads() + k.thread_index();
}

}  // namespace kiln::test
