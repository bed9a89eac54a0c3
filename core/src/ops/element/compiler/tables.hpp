// The constants that an element kernel reads from global memory.
#pragma once

#include <map>
#include <span>

#include "ops/element/graph.hpp"
#include "tiles/view.hpp"

namespace kiln::element::compiler {

using tiles::Builder;
using tiles::Cache;
using tiles::Index;
using tiles::Place;
using tiles::Pointer;
using tiles::Scalar;
using tiles::Value;
using tiles::Variable;

class Tables {
 public:
  /// Declares the kernel's parameter for them.
  explicit Tables(Builder& builder);

  /// Equal tables are kept once, and each is aligned for any vector.
  Pointer reals(std::span<const double> values, Scalar scalar);
  Pointer integers(const Indices& values);

  /// `table[index]`, by arithmetic if the table is regular. No entry is negative.
  Value look_up(const Indices& table, const Value& index);

  const Bytes& bytes() const { return bytes_; }

 private:
  Pointer add(Bytes table, Scalar scalar);

  Builder& k_;
  Pointer start_;
  Bytes bytes_;
  std::map<Bytes, std::int64_t> offsets_;
};

}  // namespace kiln::element::compiler
