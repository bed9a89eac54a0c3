#include "matrix_files/npy_header.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <set>

#include "io/input.hpp"
#include "io/messages.hpp"

namespace kiln::cli {
namespace {

/// Takes Python's literals from the front of a text.
class Literals {
 public:
  Literals(const std::string& name, std::string_view text) : name_(name), rest_(text) {}

  bool take(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\n"), rest_.size()));
    if (!rest_.starts_with(token)) return false;
    rest_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!take(token)) fail(fmt::format("'{}'", token));
  }

  std::string_view string() {
    const char quote = take("'") ? '\'' : take("\"") ? '"' : '\0';
    const std::size_t end = rest_.find(quote);
    if (quote == '\0' || end == std::string_view::npos) fail("a string");
    const std::string_view text = rest_.substr(0, end);
    rest_.remove_prefix(end + 1);
    return text;
  }

  bool boolean() {
    if (take("True")) return true;
    expect("False");
    return false;
  }

  std::vector<std::int64_t> sizes() {
    std::vector<std::int64_t> sizes;
    sequence("(", ")", [&] {
      const auto [end, error] = std::from_chars(rest_.begin(), rest_.end(), sizes.emplace_back());
      if (error != std::errc() || sizes.back() < 0) fail("a size");
      rest_ = {end, rest_.end()};
      take("L");  // As Python 2 marked a long integer.
    });
    return sizes;
  }

  /// Calls `item` for each of those between the brackets. A comma may follow the last.
  template <class Item>
  void sequence(std::string_view open, std::string_view close, const Item& item) {
    expect(open);
    while (!take(close)) {
      item();
      if (!take(",")) return expect(close);
    }
  }

  [[noreturn]] void fail(std::string_view wanted) const {
    refuse(
        fmt::format("{}: the header is damaged: expected {} at {}", name_, wanted, excerpt(rest_)));
  }

 private:
  const std::string& name_;
  std::string_view rest_;
};

}  // namespace

NpyHeader parse_npy_header(const std::string& name, std::string_view text) {
  NpyHeader header;
  std::set<std::string_view> missing{"descr", "fortran_order", "shape"};
  Literals literals(name, text);
  literals.sequence("{", "}", [&] {
    const std::string_view key = literals.string();
    if (missing.erase(key) == 0) {
      refuse(fmt::format("{}: the header has an extra key, {}", name, excerpt(key)));
    }
    literals.expect(":");
    if (key == "shape") {
      header.shape = literals.sizes();
    } else if (key == "fortran_order") {
      header.fortran_order = literals.boolean();
    } else if (literals.take("[")) {
      refuse(name + " holds records with named fields; save a plain array of numbers");
    } else {
      header.descr = literals.string();
    }
  });
  if (!missing.empty()) refuse(fmt::format("{}: the header lacks '{}'", name, *missing.begin()));
  return header;
}

}  // namespace kiln::cli
