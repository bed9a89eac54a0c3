// The command's grammar, and the only source that includes CLI11.

#include "arguments.hpp"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <memory>

#include "kiln/error.hpp"

namespace kiln::cli {
namespace {

// Numbers are checked here because CLI11 also takes "", "nan" and octal.

template <class T, class Test>
CLI::Validator number(const std::string& expected, Test test) {
  const auto check = [=](std::string& text) -> std::string {
    T value{};
    const char* const end = text.data() + text.size();
    const auto parsed = std::from_chars(text.data() + text.starts_with('+'), end, value);
    if (parsed.ec != std::errc() || parsed.ptr != end || !test(value)) {
      return fmt::format("'{}' is not {}", text, expected);
    }
    if constexpr (std::integral<T>) text = std::to_string(value);
    return "";
  };
  return {check, ""};
}

CLI::Validator whole_number(std::int64_t least, std::int64_t most) {
  return number<std::int64_t>(fmt::format("a whole number from {} to {}", least, most),
                              [=](std::int64_t n) { return n >= least && n <= most; });
}

template <class Enum, class Target>
void add_choice(CLI::App& app, const std::string& flag, Target& target,
                const std::vector<std::pair<std::string, Enum>>& choices, const std::string& help) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.push_back(choice.first);
  const auto set = [&target, choices](const std::string& name) {
    target = std::ranges::find(choices, name, &std::pair<std::string, Enum>::first)->second;
  };
  app.add_option_function<std::string>(flag, set, help)
      ->type_name(fmt::format("{}", fmt::join(names, "|")))
      ->check(CLI::IsMember(names).description(""));
}

void add_output(CLI::App& app, std::string& path) {
  app.add_option("-o,--output", path, "Write here instead of to standard output")
      ->type_name("FILE");
}

void add_json(CLI::App& app, std::string& path) {
  app.add_option("--json", path, "Save the results; - for standard output")->type_name("FILE");
}

void add_html(CLI::App& app, std::string& path) {
  app.add_option("--html", path, "Save a page of plots and tables; - for standard output")
      ->type_name("FILE");
}

void add_backend(CLI::App& app, std::string& backend) {
  app.add_option("-b,--backend", backend, "Default: auto, the best device present")
      ->type_name("NAME[:DEVICE]");
}

void add_backends(CLI::App& app, std::vector<std::string>& backends) {
  app.add_option("-b,--backend", backends, "Default: auto, the best device present")
      ->type_name("NAME[:DEVICE][,...]")
      ->delimiter(',')
      ->allow_extra_args(false);
}

void add_variant(CLI::App& app, std::string& variant) {
  app.add_option("--variant", variant, "Use only this variant or family")->type_name("NAME");
}

void add_product(CLI::App& app, CaseSpec& product) {
  const CLI::Validator finite =
      number<double>("a finite number", [](double x) { return std::isfinite(x); });
  add_choice<DType>(app, "--dtype", product.dtype, {{"f64", DType::f64}, {"f32", DType::f32}},
                    "Default: f64");
  app.add_option("--alpha", product.alpha, "Default: 1")->type_name("X")->check(finite);
  app.add_option("--beta", product.beta, "Default: 0")->type_name("X")->check(finite);
}

void add_plan(CLI::App& app, PlanOptions& plan, Tune tune) {
  const std::vector<std::pair<std::string, Tune>> modes{{"model", Tune::model},
                                                        {"stored", Tune::stored},
                                                        {"cached", Tune::cached},
                                                        {"fresh", Tune::fresh}};
  plan.tune = tune;
  const auto initial = std::ranges::find(modes, tune, &std::pair<std::string, Tune>::second);
  add_choice(app, "--tune", plan.tune, modes, "How to choose a kernel. Default: " + initial->first);
  add_variant(app, plan.variant);
}

void add_cases(CLI::App& app, CaseOptions& cases) {
  CLI::Option* const files =
      app.add_option("A", cases.given.operators, "Operators, a case each")->type_name("FILE");
  app.add_flag("--sum", cases.sum, "Make the operators one case, A*B + A2*B2 + ...")->needs(files);
  app.add_option("--cases", cases.list, "A JSON list of cases")->type_name("FILE");
  add_product(app, cases.given);
}

void add_sweep(CLI::App& app, SweepOptions& sweep, Tune tune) {
  add_cases(app, sweep.cases);
  app.add_option("--n", sweep.cases.given.columns,
                 "Columns of B and C. Default: 0, to fill the device")
      ->type_name("N")
      ->transform(whole_number(0, Matmul::max_columns));
  app.add_option("--alignment", sweep.plan.alignment, "Of addresses and row strides. Default: 128")
      ->type_name("BYTES")
      ->transform(number<std::size_t>("a power of two", std::has_single_bit<std::size_t>));
  add_plan(app, sweep.plan, tune);
  app.add_option("-j,--jobs", sweep.jobs, "Cases in flight. Default: several on a GPU, 1 on a CPU")
      ->type_name("N")
      ->transform(whole_number(1, 1024));
  add_json(app, sweep.json);
  add_output(app, sweep.output);
}

/// The arguments of a command, which become `action` if the command line ends in `app`.
template <class Command>
Command& attach(CLI::App& app, Action& action) {
  const auto command = std::make_shared<Command>();
  app.callback([command, &action] { action = [command] { return execute(*command); }; });
  return *command;
}

CLI::App& add_matmul(CLI::App& verb) {
  return *verb.add_subcommand("matmul", "C = alpha*A*B + beta*C, for a small constant operator A");
}

void define_backends(CLI::App& app, Action& action) {
  auto& command = attach<ListBackends>(app, action);
  app.add_flag("--json", command.json, "Print JSON");
  add_output(app, command.output);
}

void define_run(CLI::App& verb, Action& action) {
  CLI::App& app = add_matmul(verb);
  auto& command = attach<RunMatmul>(app, action);
  app.add_option("files", command.files, "A B [A2 B2 ...], in Matrix Market format")
      ->type_name("FILE")
      ->required();
  app.add_option("--c", command.c, "The C that beta scales")->type_name("FILE");
  add_product(app, command.product);
  add_plan(app, command.plan, Tune::stored);
  add_backend(app, command.backend);
  add_output(app, command.output);
}

void define_gen(CLI::App& verb, Action& action) {
  CLI::App& app = add_matmul(verb);
  auto& command = attach<GenMatmul>(app, action);
  GenerateOptions& generate = command.generate;
  add_cases(app, command.cases);
  add_variant(app, generate.variant);
  app.add_option("-b,--backend", generate.backend, "Such as ptx")->type_name("NAME")->required();
  app.add_option("--arch", generate.architecture, "Such as sm_90. Default: the backend's")
      ->type_name("ARCH");
  app.add_flag("--compile", generate.compile, "Also compile, where that needs no device");
  app.add_option("-o,--output", command.folder, "The folder to fill")->type_name("DIR")->required();
}

void define_tune(CLI::App& verb, Action& action, Tune tune) {
  CLI::App& app = add_matmul(verb);
  auto& command = attach<TuneMatmul>(app, action);
  add_sweep(app, command, tune);
  add_backend(app, command.backend);
}

void define_bench_launch(CLI::App& verb, Action& action) {
  CLI::App& app = *verb.add_subcommand("launch", "The host's time to launch, beside the driver's");
  auto& command = attach<BenchLaunch>(app, action);
  add_backends(app, command.backends);
  add_json(app, command.json);
  add_html(app, command.html);
  add_output(app, command.output);
}

void define_bench(CLI::App& verb, Action& action) {
  CLI::App& app = add_matmul(verb);
  auto& command = attach<BenchMatmul>(app, action);
  add_sweep(app, command, Tune::cached);
  add_html(app, command.html);
  app.add_flag("--resume", command.resume, "Skip the cases that the --json file already has");
  add_backends(app, command.backends);
  const auto set_rates = [&command](const std::vector<double>& tflops) {
    if (tflops.size() > 2) throw CLI::ValidationError("--gemm-tflops", "give one rate, or two");
    command.gemm_tflops = tflops;
  };
  app.add_option_function<std::vector<double>>("--gemm-tflops", set_rates,
                                               "The device's GEMM rate, for the floor")
      ->type_name("F64[,F32]")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(
          number<double>("a positive number", [](double x) { return std::isfinite(x) && x > 0; }));
  app.footer("With no operators, runs the examples that come with kiln.");
  define_bench_launch(verb, action);
}

void define_report(CLI::App& app, Action& action) {
  auto& command = attach<ShowReport>(app, action);
  app.add_option("files", command.files, "From bench --json")->type_name("FILE")->required();
  add_html(app, command.html);
  CLI::Option* const baseline =
      app.add_option_function<std::string>(
             "--baseline", [&command](const std::string& file) { command.baseline = file; },
             "An earlier run to compare with")
          ->type_name("FILE");
  app.add_option("--max-slowdown", command.max_slowdown, "Fail if a case slows by more, or breaks")
      ->type_name("PERCENT")
      ->check(
          number<double>("a number from 0", [](double x) { return std::isfinite(x) && x >= 0; }))
      ->needs(baseline);
  add_output(app, command.output);
}

void define_cache(CLI::App& verb, Action& action) {
  CLI::App& info = *verb.add_subcommand("info", "Say where the cache is and what it holds");
  info.add_flag("--json", attach<ShowCache>(info, action).json, "Print JSON");
  CLI::App& clear = *verb.add_subcommand("clear", "Remove the compiled kernels");
  clear.add_flag("--all", attach<ClearCache>(clear, action).tuning_records,
                 "Also remove the tuning records");
}

/// Follows the words that were understood, so that the message can say what may come next.
[[noreturn]] void refuse(const CLI::App& root, std::string cause) {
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
  throw Error(Status::invalid_argument, fmt::format("{}; see '{} --help'", cause, words));
}

}  // namespace

Action parse_arguments(int argc, const char* const* argv) {
  CLI::App app("Generates, tunes and launches GPU kernels.", "kiln");
  app.set_version_flag("--version", "kiln " KILN_VERSION);
  app.get_formatter()->column_width(40);
  app.require_subcommand(0, 1);

  Action action;
  define_backends(*app.add_subcommand("backends", "List the plugins and their devices"), action);
  define_run(*app.add_subcommand("run", "Compute a result from matrix files"), action);
  define_gen(*app.add_subcommand("gen", "Write every candidate's source; needs no GPU"), action);
  define_tune(*app.add_subcommand("tune", "Check and time every candidate, and store the best"),
              action, Tune::fresh);
  define_tune(*app.add_subcommand("explain", "Say which kernel a plan takes, and why"), action,
              Tune::stored);
  define_bench(*app.add_subcommand("bench", "Check, time and score the best kernels"), action);
  define_report(*app.add_subcommand("report", "Show or compare the results of bench"), action);
  define_cache(*app.add_subcommand("cache", "Inspect or clear the cache"), action);

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {  // --help or --version
    app.exit(request);
    return [] { return Exit::done; };
  } catch (const CLI::ParseError& error) {
    refuse(app, error.what());
  }
  if (!action) refuse(app, "the command is incomplete");
  return action;
}

}  // namespace kiln::cli
