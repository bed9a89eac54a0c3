#pragma once

#include <cstddef>
#include <memory>
#include <utility>

namespace kiln::detail {

struct Access;

/// Base of the API's reference types. Copies share one state, which keeps alive all that it needs,
/// so objects can be dropped in any order. Moving copies: a handle is never empty.
template <class State>
class Handle {
 public:
  explicit Handle(std::shared_ptr<State> state) : state_(std::move(state)) {}
  Handle(std::nullptr_t) = delete;
  Handle(const Handle&) = default;
  Handle& operator=(const Handle&) = default;
  ~Handle() = default;

 protected:
  friend Access;
  std::shared_ptr<State> state_;
};

}  // namespace kiln::detail
