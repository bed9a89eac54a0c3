#pragma once

// As much of CLI11 as the command uses. Only parser.cpp includes it, since it is slow to compile.

#include <concepts>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "arguments/kinds.hpp"

namespace CLI {
class App;
class Option;
}  // namespace CLI

namespace kiln::cli {

class Option {
 public:
  explicit Option(CLI::Option* option) : option_(option) {}

  void require() const;
  void needs(Option other) const;

 private:
  friend class Parser;

  CLI::Option* option_;
};

/// Defines one command's arguments. The variables that they set must outlive the parse.
class Parser {
 public:
  /// Has `define` set out the grammar, and then parses. False if that only printed the help or the
  /// version. Bad usage is thrown as `Status::invalid_argument`.
  static bool parse(int argc, const char* const* argv, const std::function<void(Parser)>& define);

  Parser command(const std::string& name, const std::string& help) const;
  /// `chosen` is called if the command line ends in this command.
  void when_chosen(std::function<void()> chosen) const;
  void footer(const std::string& text) const;

  Option flag(const std::string& name, bool& target, const std::string& help) const;
  /// The words that belong to no option.
  Option files(const std::string& name, std::vector<std::string>& target,
               const std::string& help) const;

  template <class Target, class T>
  Option value(const std::string& name, Target& target, const Kind<T>& kind,
               const std::string& help) const {
    return add_value(name, kind.label, help,
                     [=, &target](const std::string& text) { target = read(name, kind, text); });
  }

  /// Values with commas between, which replace those that `target` starts with.
  template <class T>
  Option list(const std::string& name, std::vector<T>& target, const Kind<T>& kind,
              const std::string& help) const {
    return with_commas(repeated(name, target, kind, help), kind.label);
  }

  /// The same for values that may hold commas: the option comes once for each.
  template <class T>
  Option repeated(const std::string& name, std::vector<T>& target, const Kind<T>& kind,
                  const std::string& help) const {
    return add_list(name, kind.label, help, [=, &target](const std::vector<std::string>& texts) {
      target.clear();
      for (const std::string& text : texts) target.push_back(read(name, kind, text));
    });
  }

 private:
  explicit Parser(CLI::App* app) : app_(app) {}

  template <class T>
  static T read(const std::string& name, const Kind<T>& kind, const std::string& text) {
    if constexpr (std::same_as<T, std::string>) require_value(name, text);
    if (const std::optional<T> value = kind.read(text)) return *value;
    reject_value(name, text, kind.expected);
  }
  /// Where an option's value is left out, CLI11 takes the next option for it.
  static void require_value(const std::string& name, const std::string& text);
  [[noreturn]] static void reject_value(const std::string& name, const std::string& text,
                                        const std::string& expected);

  Option add_value(const std::string& name, const std::string& label, const std::string& help,
                   const std::function<void(const std::string&)>& take) const;
  Option add_list(const std::string& name, const std::string& label, const std::string& help,
                  const std::function<void(const std::vector<std::string>&)>& take) const;
  static Option with_commas(Option option, const std::string& label);

  CLI::App* app_;
};

}  // namespace kiln::cli
