#include "runtime/state.hpp"
#include "tuning/binary_cache.hpp"

namespace kiln {

Module Device::compile(std::string_view source) const {
  return load(
      compile_cached(state_->plugin, state_->object.get(), state_->target, std::string(source))
          .code);
}

}  // namespace kiln
