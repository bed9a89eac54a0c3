/// @file
/// How the threads of a block exchange values.
#pragma once

#include "kiln/builder/value.hpp"

namespace kiln::builder {

class Builder;

/// Neighbouring threads that exchange values: by shuffles where the device has them for so many,
/// and otherwise through shared memory. So every thread of the block must reach each operation.
///
/// In a team wider than a warp, or a wave on AMD, and in any on OpenCL, an exchange costs two block
/// barriers and a slot of shared memory for each thread.
class Team {
 public:
  /// `width` is a power of two that divides the block.
  Team(Builder& builder, int width);

  int width() const { return width_; }
  /// This thread's place in its team.
  const Value& lane() const { return lane_; }
  /// This team's place in its block.
  const Value& index() const { return index_; }

  /// The `value` of the thread at `lane`, modulo the width. Each thread may ask for another lane.
  Value broadcast(const Value& value, const Value& lane) const;
  /// The `value` of the thread at `lane() ^ mask`.
  Value exchange_xor(const Value& value, int mask) const;
  /// A barrier of the team, which orders shared memory.
  void sync() const;

 private:
  int width_;
  Value lane_;
  Value index_;
};

}  // namespace kiln::builder
