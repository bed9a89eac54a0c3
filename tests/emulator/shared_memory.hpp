#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "fail.hpp"

namespace kiln::test {

/// A block's shared memory. It starts as NaN, and fails on a stray access or a race.
class SharedMemory {
 public:
  SharedMemory(int bytes, int threads, int subgroup)
      : bytes_(bytes, std::byte{0xff}),
        words_(bytes / 4 + 1),
        subgroup_(subgroup),
        turns_(threads / subgroup + 1) {}

  std::byte* start() { return bytes_.data(); }
  void pass_barrier() { ++epoch_; }
  void pass_subgroup_barrier(int thread) { ++turns_[thread / subgroup_]; }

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
      const int subgroup = thread / subgroup_;
      const bool joins = races(use, thread);
      use = {epoch_, joins ? several : thread,
             joins && use.subgroup != subgroup ? several : subgroup, turns_[subgroup]};
      word.is_in_flight = access == Access::start_copy;
    }
  }

 private:
  static constexpr int several = -1;

  struct Use {
    int epoch = 0;
    int thread = several;
    int subgroup = several;
    int turn = 0;  ///< The barriers that the subgroup had passed by itself.
  };

  struct Word {
    Use reader;
    Use writer;
    bool is_in_flight = false;
  };

  bool races(const Use& earlier, int thread) const {
    const int subgroup = thread / subgroup_;
    return earlier.epoch == epoch_ && earlier.thread != thread &&
           (earlier.subgroup != subgroup || earlier.turn == turns_[subgroup]);
  }

  std::vector<std::byte> bytes_;
  std::vector<Word> words_;
  int subgroup_;
  std::vector<int> turns_;
  int epoch_ = 1;
};

}  // namespace kiln::test
