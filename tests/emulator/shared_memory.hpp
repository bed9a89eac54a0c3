#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "fail.hpp"

namespace kiln::test {

/// A block's shared memory. It starts as NaN, and fails on a stray access or a race.
class SharedMemory {
 public:
  explicit SharedMemory(int bytes) : bytes_(bytes, std::byte{0xff}), words_(bytes / 4 + 1) {}

  std::byte* start() { return bytes_.data(); }
  void pass_barrier() { ++epoch_; }

  enum class Access { read, write, start_copy, end_copy };

  void check(Access access, int thread, const std::byte* at, int size) {
    if (at < start() || at + size > start() + bytes_.size())
      fail(Status::failed, "thread {} leaves shared memory, at byte {}", thread, at - start());
    for (std::ptrdiff_t byte = at - start(); byte < at - start() + size; byte += 4) {
      Word& word = words_[byte / 4];
      if (word.is_in_flight && access != Access::end_copy)
        fail(Status::failed, "thread {} does not wait for the copy to byte {}", thread, byte);
      if (races(word.writer, thread) || (access != Access::read && races(word.reader, thread)))
        fail(Status::failed, "thread {} races for byte {} of shared memory", thread, byte);
      Use& use = access == Access::read ? word.reader : word.writer;
      use = {epoch_, races(use, thread) ? several : thread};
      word.is_in_flight = access == Access::start_copy;
    }
  }

 private:
  static constexpr int several = -1;

  struct Use {
    int epoch = 0;
    int thread = several;
  };

  struct Word {
    Use reader;
    Use writer;
    bool is_in_flight = false;
  };

  bool races(const Use& earlier, int thread) const {
    return earlier.epoch == epoch_ && earlier.thread != thread;
  }

  std::vector<std::byte> bytes_;
  std::vector<Word> words_;
  int epoch_ = 1;
};

}  // namespace kiln::test
