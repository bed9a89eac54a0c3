// Any text is refused with a line number, or is a function that can be evaluated and that reads
// back from its own text unchanged.
#include "fuzz/target.hpp"
#include "ops/element/reference.hpp"
#include "tracer/text.hpp"

bool kiln::fuzz::element_function(const std::string& bytes) {
  const auto graph = unless_refused([&] { return element::read_graph(bytes); }, "line ");
  if (!graph) return false;
  const std::string saved = write_graph(*graph);
  require(write_graph(element::read_graph(saved)) == saved);

  std::vector<std::vector<double>> arguments;
  for (const element::Port& port : graph->arguments)
    arguments.emplace_back(element::entries_of(port.shape), 0.5);
  require(evaluate(*graph, arguments, DType::f32).size() == graph->results.size());
  return true;
}
