#include "ops/element/saved_function.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "fail.hpp"
#include "io/input.hpp"
#include "tracer/text.hpp"

namespace kiln::cli::element {
namespace {

Function read_function(const std::string& file) {
  const auto preview = [&](std::string_view start, std::size_t unread) {
    const std::string text = decode_text(file, std::string(start));
    blaming(file, [&] {
      kiln::element::check_text_size(start.size() + unread);
      // Another kind of file is refused for its start alone.
      if (text.find(kiln::element::text_title) == std::string::npos) Function::load(text);
    });
  };
  const std::string text = decode_text(file, read_bytes(file, preview));
  return blaming(file, [&] { return Function::load(text); });
}

}  // namespace

std::string Port::title() const { return name.empty() ? label : excerpt(name); }

std::string titles_of(std::span<const Port> ports) {
  std::string text;
  for (const Port& port : ports) text += (text.empty() ? "" : ", ") + port.title();
  return text.empty() ? "none" : text;
}

std::size_t find_port(std::span<const Port> ports, const std::string& name,
                      const std::string& option) {
  auto found = std::ranges::find(ports, name, &Port::name);
  if (std::ranges::count(ports, name, &Port::name) > 1) {
    reject("{}: the function has more than one {}; give a label, such as {}", option, excerpt(name),
           found->label);
  }
  if (found == ports.end()) found = std::ranges::find(ports, name, &Port::label);
  if (found == ports.end())
    reject("{}: {} is not among those it can name: {}", option, excerpt(name), titles_of(ports));
  return found - ports.begin();
}

SavedFunction::SavedFunction(const std::string& file) : function(read_function(file)) {
  for (int number = 0; const auto& port : function.arguments())
    (port.is_scalar ? scalars : arrays).push_back({port, fmt::format("a{}", number++)});
  for (int number = 0; const auto& port : function.results())
    arrays.push_back({port, fmt::format("r{}", number++)});
}

}  // namespace kiln::cli::element
