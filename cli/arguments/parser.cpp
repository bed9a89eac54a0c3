#include "arguments/parser.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <CLI/CLI.hpp>
#include <sstream>
#include <utility>

#include "fail.hpp"
#include "io/output.hpp"

namespace kiln::cli {
namespace {

std::string long_form(const std::string& name) { return name.substr(name.find(',') + 1); }

/// Follows the words that were understood, and refuses the line if more must come or for `cause`.
void require_complete(const CLI::App& root, std::string cause) {
  const CLI::App* app = &root;
  std::string words = app->get_name();
  while (!app->get_subcommands().empty()) {
    app = app->get_subcommands().front();
    words += ' ' + app->get_name();
  }
  std::vector<std::string> next;
  for (const CLI::App* choice : app->get_subcommands({})) next.push_back(choice->get_name());
  if (!next.empty()) {
    const std::vector<std::string> extra = app->remaining();
    cause = fmt::format("expected one of {} after '{}'", fmt::join(next, ", "), words);
    if (!extra.empty()) cause += fmt::format(", not '{}'", extra.front());
  }
  if (!cause.empty()) reject("{}; see '{} --help'", cause, words);
}

}  // namespace

void Option::require() const { option_->required(); }

void Option::needs(Option other) const { option_->needs(other.option_); }

bool Parser::parse(int argc, const char* const* argv, const std::function<void(Parser)>& define) {
  CLI::App app("Generates, tunes and launches GPU kernels.", "kiln");
  app.set_version_flag("--version", "kiln " KILN_VERSION);
  app.get_formatter()->column_width(40);
  app.require_subcommand(0, 1);
  define(Parser(&app));

  std::string fault;
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    std::ostringstream text;
    app.exit(request, text);
    Output().save(text.str());
    return false;
  } catch (const CLI::ExtrasError&) {
    // CLI11 lists them backwards.
    fault = fmt::format("did not expect '{}'", fmt::join(app.remaining(true), " "));
  } catch (const CLI::ParseError& error) {
    fault = error.what();
  }
  require_complete(app, fault);
  return true;
}

Parser Parser::command(const std::string& name, const std::string& help) const {
  return Parser(app_->add_subcommand(name, help));
}

void Parser::when_chosen(std::function<void()> chosen) const { app_->callback(std::move(chosen)); }

void Parser::footer(const std::string& text) const { app_->footer(text); }

Option Parser::flag(const std::string& name, bool& target, const std::string& help) const {
  return Option(app_->add_flag(name, target, help));
}

Option Parser::files(const std::string& name, std::vector<std::string>& target,
                     const std::string& help) const {
  return Option(app_->add_option(name, target, help)->type_name("FILE"));
}

void Parser::require_value(const std::string& name, const std::string& text) {
  if (name.starts_with('-') && text.starts_with('-') && text != "-") {
    throw CLI::ValidationError(long_form(name),
                               fmt::format("its value is missing before '{}'", text));
  }
}

void Parser::reject_value(const std::string& name, const std::string& text,
                          const std::string& expected) {
  throw CLI::ValidationError(long_form(name), fmt::format("'{}' is not {}", text, expected));
}

Option Parser::add_value(const std::string& name, const std::string& label, const std::string& help,
                         const std::function<void(const std::string&)>& take) const {
  return Option(app_->add_option_function<std::string>(name, take, help)->type_name(label));
}

Option Parser::add_list(const std::string& name, const std::string& label, const std::string& help,
                        const std::function<void(const std::vector<std::string>&)>& take) const {
  return Option(app_->add_option_function<std::vector<std::string>>(name, take, help)
                    ->type_name(label)
                    ->allow_extra_args(false));
}

Option Parser::with_commas(Option option, const std::string& label) {
  option.option_->option_text(label + "[,...]")->delimiter(',');
  return option;
}

}  // namespace kiln::cli
