#include <fmt/format.h>

#include <iterator>

#include "tracer/text.hpp"

namespace kiln::element {
namespace {

class TextWriter {
 public:
  std::string write(const Graph& graph) {
    put("{} {}\nname {}\n", text_title, text_version, quote(graph.name));
    for (int k = 0; const Port& port : graph.arguments)
      put_port(port.is_scalar ? "scalar a" : "array a", k++, port);
    for (int k = 0; const Port& port : graph.results) put_port("result r", k++, port);
    for (int k = 0; const Constant& matrix : graph.matrices) put_matrix(k++, matrix);
    for (int k = 0; const Node& node : graph.nodes) put_node(k++, node);
    for (const Store& store : graph.stores) {
      put("store r{} {} = f{} at", store.result, store.index.size(), store.node);
      put_indices(store.index);
      put("\n");
    }
    put("end\n");
    return std::move(text_);
  }

 private:
  template <class... Args>
  void put(fmt::format_string<Args...> format, Args&&... args) {
    fmt::format_to(std::back_inserter(text_), format, std::forward<Args>(args)...);
  }

  void put_indices(std::span<const std::int32_t> index) {
    while (!index.empty()) {
      const int first = index[0];
      const int step = index.size() > 1 ? index[1] - first : 0;
      int count = 1;
      while (count < std::ssize(index) && index[count] - index[count - 1] == step) ++count;
      if (count < 3) {
        count = 1;
        put(" {}", first);
      } else if (step == 0) {
        put(" {}*{}", first, count);
      } else {
        put(" {}:{}", first, first + count * step);
        if (step != 1) put(":{}", step);
      }
      index = index.subspan(count);
    }
  }

  void put_port(std::string_view kind, int number, const Port& port) {
    put("{}{} {}", kind, number, quote(port.name));
    for (const std::int64_t extent : port.shape) put(" {}", extent);
    put("\n");
  }

  void put_matrix(int number, const Constant& matrix) {
    put("matrix m{} {} {}\n", number, matrix.rows(), matrix.columns);
    for (int row = 0; row < matrix.rows(); ++row) {
      put("  row");
      put_indices(matrix.columns_in(row));
      put(" =");
      for (const double value : matrix.values_in(row)) put(" {}", value);
      put("\n");
    }
  }

  void put_node(int number, const Node& node) {
    put("f{} {} = {}", number, node.points, name_of(node.op));
    if (node.op == Op::input || node.op == Op::scalar) put(" a{}", node.source);
    if (node.op == Op::apply) {
      for (const int factor : node.index) put(" m{}", factor);
      put(" to");
    }
    for (const int operand : node.operands) put(" f{}", operand);
    for (const double value : node.values) put(" {}", value);
    if (node.op == Op::input || node.op == Op::gather) {
      put(" at");
      put_indices(node.index);
    }
    put("\n");
  }

  std::string text_;
};

}  // namespace

std::string write_graph(const Graph& graph) { return TextWriter().write(graph); }

}  // namespace kiln::element
