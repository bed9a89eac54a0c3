#pragma once

#include <cstddef>
#include <filesystem>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "arguments/kinds.hpp"

namespace kiln::cli {

/// One object of a case list. Each accessor gives nothing for a key that is absent, and refuses a
/// value of another kind.
class ListedCase {
 public:
  /// Reads a JSON list of objects that have only these `keys`.
  static std::vector<ListedCase> read_all(const std::filesystem::path& path,
                                          std::initializer_list<std::string_view> keys);

  template <class T>
  std::optional<T> value(const std::string& key, const Kind<T>& kind) const {
    const auto found = values_.find(key);
    if (found == values_.end()) return std::nullopt;
    const Value& given = found->second;
    constexpr Type type = std::is_arithmetic_v<T> ? Type::number : Type::text;
    const std::optional<T> value = given.type == type ? kind.read(given.texts[0]) : std::nullopt;
    if (!value) reject_value(key, kind.expected);
    return value;
  }

  /// Puts a key's value in `values`, unless the command line has filled them.
  template <class T>
  void fill(std::vector<T>& values, const std::string& key, const Kind<T>& kind) const {
    const std::optional<T> given = value(key, kind);
    if (given && values.empty()) values.push_back(*given);
  }

  /// One text or a list of them.
  template <class T>
  std::vector<T> values(const std::string& key, const Kind<T>& kind) const {
    const std::string expected = "a text or a list of texts, each " + kind.expected;
    std::vector<T> all;
    for (const std::string& text : texts(key, expected)) {
      const std::optional<T> value = kind.read(text);
      if (!value) reject_value(key, expected);
      all.push_back(*value);
    }
    return all;
  }

  bool flag(const std::string& key) const;

  /// One path or several. Those that are relative start from the list's folder.
  std::vector<std::string> paths(const std::string& key) const;
  std::string path(const std::string& text) const { return path_.parent_path() / text; }

  [[noreturn]] void fail(std::string_view cause) const;

 private:
  enum class Type { number, text, texts, flag, other };
  struct Value {
    Type type;
    std::vector<std::string> texts;
  };

  std::vector<std::string> texts(const std::string& key, std::string_view expected) const;
  [[noreturn]] void reject_value(const std::string& key, std::string_view expected) const;

  std::filesystem::path path_;
  std::size_t number_ = 0;
  std::map<std::string, Value> values_;
};

}  // namespace kiln::cli
