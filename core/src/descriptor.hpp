#pragma once

#include <unistd.h>

#include <utility>

namespace kiln {

/// Owns what `open` returned, which may be its failure.
class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;
  ~Descriptor() {
    if (is_open()) close();
  }

  bool is_open() const { return number_ >= 0; }
  int get() const { return number_; }

  /// A network file system may report a full disk only here.
  bool close() { return ::close(std::exchange(number_, -1)) == 0; }

 private:
  int number_;
};

}  // namespace kiln
