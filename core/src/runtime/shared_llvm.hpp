#pragma once

#include <functional>
#include <string_view>

namespace kiln {

/// Runs `load`, which makes a vendor's library load its compiler, or throws `Status::unavailable`
/// if that would abort the process. It would where two libraries each hold a Clang but share one
/// libLLVM, as Debian's PoCL and hiprtc do: the second registers the same options again.
void load_beside_other_compilers(std::string_view name, const std::function<void()>& load);

}  // namespace kiln
