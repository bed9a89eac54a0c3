// The commands, and the options that all operations share.

#include "arguments/grammar.hpp"

#include <array>
#include <memory>

#include "arguments/help.hpp"
#include "arguments/parser.hpp"
#include "harness/measure.hpp"
#include "ops/operation.hpp"

namespace kiln::cli {
namespace {

constexpr std::array operations{&matmul_operation, &reduce_operation, &cholesky_operation,
                                &element_operation};

constexpr const char* backend_help = "As 'kiln backends' lists. Default: auto, the best device";

void add_output(Parser parser, std::string& path) {
  parser.value("-o,--output", path, any_text("FILE"), "Write here instead of to standard output");
}

void add_json(Parser parser, std::string& path) {
  parser.value("--json", path, any_text("FILE"), "Save the results; - for standard output");
}

void add_html(Parser parser, std::string& path) {
  parser.value("--html", path, any_text("FILE"),
               "Save a page of plots and tables; - for standard output");
}

void add_backend(Parser parser, std::string& backend) {
  parser.value("-b,--backend", backend, any_text("NAME[:DEVICE]"), backend_help);
}

void add_backends(Parser parser, std::vector<std::string>& backends) {
  parser.list("-b,--backend", backends, any_text("NAME[:DEVICE]"), backend_help);
}

void add_variant(Parser parser, std::string& variant) {
  parser.value("--variant", variant, any_text("NAME"), "Use only this variant or family");
}

void add_plan(Parser parser, PlanOptions& plan, Tune tune) {
  plan.tune = tune;
  parser.value("--tune", plan.tune,
               one_of({Tune::model, Tune::stored, Tune::cached, Tune::fresh}, tune_name),
               std::string("How to choose a kernel. Default: ") + tune_name(tune));
  add_variant(parser, plan.variant);
}

void add_sweep(Parser parser, SweepOptions& sweep, Tune tune) {
  parser.value("--alignment", sweep.plan.alignment, labelled("BYTES", power_of_two()),
               "Of addresses and row strides. Default: 128");
  add_plan(parser, sweep.plan, tune);
  parser.value("-j,--jobs", sweep.jobs, whole_number(1, 1024),
               "Cases in flight. Default: 2 to 8 on a GPU, 1 on a CPU");
  add_json(parser, sweep.json);
  add_output(parser, sweep.output);
}

/// The arguments of a command, which become `action` if the command line ends in `parser`.
template <class Command>
Command& attach(Parser parser, Action& action) {
  const auto command = std::make_shared<Command>();
  parser.when_chosen([command, &action] { action = [command] { return execute(*command); }; });
  return *command;
}

void define_backends(Parser parser, Action& action) {
  auto& command = attach<ListBackends>(parser, action);
  parser.flag("--json", command.json, "Print JSON");
  add_output(parser, command.output);
}

void define_run(Parser parser, const Operation& operation, Action& action) {
  auto& command = attach<Compute>(parser, action);
  command.computation = operation.add_run(parser);
  add_plan(parser, command.placement.plan, Tune::stored);
  add_backend(parser, command.placement.backend);
  const std::string summary = "Write here: NumPy's format for .npy, or else Matrix Market";
  if (operation.has_several_results) {
    parser.repeated("-o,--output", command.outputs, any_text("FILE"),
                    summary + ". One for each result");
  } else {
    parser.value("-o,--output", command.outputs.front(), any_text("FILE"), summary);
  }
}

void define_gen(Parser parser, const Operation& operation, Action& action) {
  auto& command = attach<Generate>(parser, action);
  GenerateOptions& options = command.options;
  command.cases = operation.add_cases(parser, Purpose::generate);
  add_variant(parser, options.variant);
  parser.value("-b,--backend", options.backend, any_text("NAME"), "Such as ptx").require();
  parser.value("--arch", options.architecture, any_text("ARCH"),
               "Such as sm_90. Default: the backend's");
  parser.flag("--compile", options.compile, "Also compile, where that needs no device");
  parser.value("-o,--output", command.folder, any_text("DIR"), "The folder to fill").require();
}

template <Tune tune>
void define_tune(Parser parser, const Operation& operation, Action& action) {
  auto& command = attach<PlanCases>(parser, action);
  command.cases = operation.add_cases(parser, Purpose::plan);
  add_sweep(parser, command, tune);
  add_backend(parser, command.backend);
}

void define_bench(Parser parser, const Operation& operation, Action& action) {
  auto& command = attach<BenchCases>(parser, action);
  command.cases = operation.add_cases(parser, Purpose::bench);
  add_sweep(parser, command, Tune::cached);
  add_html(parser, command.html);
  parser.flag("--resume", command.resume, "Skip the cases that the --json file already has");
  add_backends(parser, command.backends);
  if (operation.counts_flops) {
    parser.list("--gemm-tflops", command.gemm_tflops, positive_number(),
                "The device's GEMM rate, for the floor: one, or f64's and f32's");
  }
}

void define_bench_launch(Parser parser, Action& action) {
  auto& command = attach<BenchLaunch>(parser, action);
  parser.footer(help::launch);
  add_backends(parser, command.backends);
  add_json(parser, command.json);
  add_html(parser, command.html);
  add_output(parser, command.output);
}

void define_report(Parser parser, Action& action) {
  auto& command = attach<ShowReport>(parser, action);
  parser.footer(help::report);
  parser.files("files", command.files, "From bench --json").require();
  add_html(parser, command.html);
  const Option baseline = parser.value("--baseline", command.baseline, any_text("FILE"),
                                       "An earlier run to compare with");
  parser
      .value("--max-slowdown", command.max_slowdown, labelled("PERCENT", number_from_zero()),
             "Fail if a case slows by more, or breaks")
      .needs(baseline);
  add_output(parser, command.output);
}

void define_cache(Parser verb, Action& action) {
  const Parser info = verb.command("info", "Say where the cache is and what it holds");
  auto& show = attach<ShowCache>(info, action);
  info.flag("--json", show.json, "Print JSON");
  add_output(info, show.output);
  const Parser clear = verb.command("clear", "Remove the compiled kernels");
  clear.flag("--all", attach<ClearCache>(clear, action).tuning_records,
             "Also remove the tuning records");
}

void define_commands(Parser root, Action& action) {
  const auto add_verb = [&](const char* name, const char* summary, const auto& define) {
    const Parser verb = root.command(name, summary);
    for (const Operation* operation : operations) {
      define(verb.command(operation->name, operation->summary), *operation, action);
    }
    return verb;
  };
  define_backends(root.command("backends", "List the plugins and their devices"), action);
  add_verb("run", "Compute a result from matrix files", define_run).footer(help::run);
  add_verb("gen", "Write every candidate's source; needs no GPU", define_gen).footer(help::gen);
  add_verb("tune", "Check and time every candidate, and store the best", define_tune<Tune::fresh>)
      .footer(help::tune);
  add_verb("explain", "Say which kernel a plan takes, and why", define_tune<Tune::stored>)
      .footer("'kiln tune --help' describes the JSON.");
  const Parser bench = add_verb("bench", "Check, time and score the best kernels", define_bench);
  define_bench_launch(bench.command("launch", "The host's time to launch, beside the driver's"),
                      action);
  bench.footer(help::bench);
  define_report(root.command("report", "Show or compare the results of bench"), action);
  define_cache(root.command("cache", "Inspect or clear the cache"), action);
  root.footer(help::overview);  // Last, since a command inherits the footer that its parent has.
}

}  // namespace

Action parse_arguments(int argc, const char* const* argv) {
  Action action;
  if (Parser::parse(argc, argv, [&](Parser root) { define_commands(root, action); })) return action;
  return [] { return Exit::done; };
}

}  // namespace kiln::cli
