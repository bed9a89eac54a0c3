// Any text is refused, or names the device or the NVIDIA architecture that it spells.
#include "fuzz/target.hpp"
#include "kiln/device.hpp"
#include "nvidia/architecture.hpp"

namespace kiln::fuzz {
namespace {

/// The recorder has no device to open, so a sound name gets as far as its saying so.
bool reaches_recorder(const std::string& name) {
  try {
    open(name);
  } catch (const Error& error) {
    require(error.status() == Status::invalid_argument || error.status() == Status::unavailable);
    return std::string_view(error.what()).starts_with("backend 'recorder' is unavailable");
  }
  throw std::logic_error("the recorder opened a device");
}

bool is_number(std::string_view text) {
  return !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
}

}  // namespace

bool device_name(const std::string& bytes) {
  if (reaches_recorder(bytes)) {
    require(bytes == "recorder" || (bytes.starts_with("recorder:") && is_number(bytes.substr(9))));
    return true;
  }
  const auto sm = unless_refused([&] { return nvidia::parse_sm(bytes); });
  if (!sm) return false;
  const auto target =
      unless_refused([&] { return nvidia::target_for(*sm); }, "sm_", Status::unsupported);
  if (!target) return false;
  require(bytes.starts_with("sm_") && is_number(bytes.substr(3)));
  require(nvidia::parse_sm(target->architecture) <= *sm);
  return true;
}

}  // namespace kiln::fuzz
