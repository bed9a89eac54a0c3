#include "ops/element/compiler/steps.hpp"

#include <algorithm>
#include <boost/pending/disjoint_sets.hpp>
#include <limits>
#include <map>
#include <set>
#include <tuple>

#include "ops/element/compiler/cores.hpp"
#include "ops/element/compiler/halves.hpp"

namespace kiln::element::compiler {
namespace {

using Sets = boost::disjoint_sets_with_storage<>;

bool moves_points(const Node& node) { return node.op == Op::pass || node.op == Op::gather; }
bool is_mapped(const Node& node) { return is_pointwise(node.op) && node.points > 1; }

/// A node's level counts the passes and gathers ahead of it, if all work waits until its result
/// needs it. Point-wise code then gathers into few maps, each of which reads its operands once.
Indices levels_of(const Graph& graph) {
  const int count = static_cast<int>(graph.nodes.size());
  const auto step_of = [&](int i) { return moves_points(graph.nodes[i]) ? 1 : 0; };
  Indices earliest(count);
  for (int i = 0; i < count; ++i) {
    for (const int operand : graph.nodes[i].operands)
      earliest[i] = std::max(earliest[i], earliest[operand] + step_of(i));
  }
  Indices ends(graph.results.size());
  for (const Store& store : graph.stores)
    ends[store.result] = std::max(ends[store.result], earliest[store.node]);

  Indices levels(count, std::numeric_limits<int>::max());
  for (const Store& store : graph.stores)
    levels[store.node] = std::min(levels[store.node], ends[store.result]);
  for (int i = count - 1; i >= 0; --i) {
    for (const int operand : graph.nodes[i].operands)
      levels[operand] = std::min(levels[operand], levels[i] - step_of(i));
  }
  return levels;
}

/// By node, whether it only adds up passes along the same lines, which nothing but sums uses.
std::vector<bool> sums_of_products_in(const Graph& graph) {
  const auto is_sum = [](const Node& node) {
    return is_mapped(node) && (node.op == Op::add || node.op == Op::subtract);
  };
  Indices other_uses = uses_in(graph);
  for (const Node& node : graph.nodes) {
    for (const int term : node.operands) other_uses[term] -= is_sum(node) ? 1 : 0;
  }
  std::vector<std::pair<int, int>> lines(other_uses.size());  // The rows and inner size, or zeros.
  std::vector<bool> sums(other_uses.size());
  for (std::size_t i = 0; i < sums.size(); ++i) {
    const Node& node = graph.nodes[i];
    if (node.op == Op::pass) lines[i] = {graph.matrices[node.source].rows(), node.inner};
    if (!is_sum(node)) continue;
    std::set<std::pair<int, int>> terms;
    for (const int term : node.operands) {
      if (graph.nodes[term].op != Op::constant)
        terms.insert(other_uses[term] == 0 && graph.nodes[term].points > 1 ? lines[term]
                                                                           : std::pair(0, 0));
    }
    if (terms.size() == 1) lines[i] = *terms.begin();
    sums[i] = lines[i].first > 0;
  }
  return sums;
}

/// By node, the last of its map. Point-wise nodes of one level belong together if one uses the
/// other, or both use a third. A sum of products is a map of its own.
Indices maps_of(const Graph& graph, const Indices& levels, const std::vector<bool>& sums) {
  const int count = static_cast<int>(graph.nodes.size());
  Sets maps(count);
  std::map<std::tuple<int, int, bool>, int> first_users;
  const auto join = [&](int user, int field) {
    const std::tuple key(field, levels[user], sums[user]);
    maps.union_set(user, first_users.emplace(key, user).first->second);
  };
  for (int i = 0; i < count; ++i) {
    if (!is_mapped(graph.nodes[i])) continue;
    join(i, i);
    for (const int operand : graph.nodes[i].operands) {
      if (graph.nodes[operand].points > 1 && graph.nodes[operand].op != Op::constant)
        join(i, operand);
    }
  }
  Indices lasts(count);
  for (int i = 0; i < count; ++i) lasts[maps.find_set(i)] = i;
  Indices by_node(count);
  for (int i = 0; i < count; ++i) by_node[i] = lasts[maps.find_set(i)];
  return by_node;
}

std::vector<Half> halves_for(const Task& task, const Options& options, Indices maps,
                             const std::vector<bool>& sums) {
  for (std::size_t i = 0; i < maps.size(); ++i) {
    if (!options.halves || !is_mapped(task.graph.nodes[i]) || sums[i]) maps[i] = -1;
  }
  return halves_of(task, maps);
}

/// By node, one that stands for all the point-wise nodes of one point that it is linked with.
Indices formulas_of(const Graph& graph) {
  const auto is_term = [&](int i) {
    return is_pointwise(graph.nodes[i].op) && graph.nodes[i].points == 1;
  };
  Indices formulas = index_run(0, static_cast<int>(graph.nodes.size()));
  Sets linked(formulas.size());
  for (const int i : formulas) {
    for (const int operand : graph.nodes[i].operands) {
      if (is_term(i) && is_term(operand)) linked.union_set(i, operand);
    }
  }
  for (std::int32_t& formula : formulas) formula = static_cast<int>(linked.find_set(formula));
  return formulas;
}

Indices sums_of(const Graph& graph) {
  const Indices uses = uses_in(graph);
  Indices sums = index_run(0, static_cast<int>(uses.size()));
  for (std::size_t i = uses.size(); i-- > 0;) {
    const Node& node = graph.nodes[i];
    if (node.op != Op::add) continue;
    for (const int term : node.operands) {
      if (uses[term] == 1 && graph.nodes[term].points == node.points) sums[term] = sums[i];
    }
  }
  return sums;
}

Step product_step(const Node& node, const Constant& matrix, const Options& options,
                  bool has_cores) {
  constexpr int most_places = 64;  // Of a line in registers.
  // A core takes zeros as it takes other entries, but is about this much faster than a table.
  constexpr int core_advantage = 16;
  constexpr int most_core_side = 1024;

  const auto [shorter, longer] = std::minmax({matrix.rows(), matrix.columns});
  return {
      .kind = Step::Kind::product,
      .points = node.points,
      .fits_code = longer <= most_places && matrix.nonzeros() <= options.unrolled,
      .suits_cores = has_cores && shorter >= Core::quarters && longer <= most_core_side &&
                     (matrix.nonzeros() >= options.dense || longer * longer >= 4 * options.dense) &&
                     matrix.nonzeros() * core_advantage >= shorter * longer};
}

}  // namespace

Steps::Steps(const Task& task, const Options& options, bool has_cores)
    : task_(&task),
      owners_(task.graph.nodes.size(), -1),
      sums_(sums_of(task.graph)),
      formulas_(formulas_of(task.graph)) {
  const Graph& graph = task.graph;
  const auto product_of = [&](int i) {
    return product_step(node(i), pass(i).matrix, options, has_cores);
  };
  std::set<int> picked;
  for (int i = 0; i < std::ssize(graph.nodes); ++i) {
    if (node(i).op == Op::gather || (node(i).op == Op::pass && product_of(i).needs_table()))
      picked.insert(node(i).operands.begin(), node(i).operands.end());
  }

  // Within a level, the maps come last: they can use all the rest.
  const Indices levels = levels_of(graph);
  const std::vector<bool> sums = sums_of_products_in(graph);
  const Indices maps = maps_of(graph, levels, sums);
  const std::vector<Half> halves = halves_for(task, options, maps, sums);
  std::map<std::tuple<int, bool, int, Half>, Step> ordered;
  for (int i = 0; i < std::ssize(graph.nodes); ++i) {
    if (halves[i] == Half::either) continue;
    Step step{Step::Kind::map, node(i).points};
    if (node(i).op == Op::pass) {
      step = product_of(i);
    } else if (node(i).op == Op::input &&
               (node(i).points > 1 || picked.contains(i) ||
                task.is_overwritten(task.place_of_argument(node(i).source)))) {
      step.kind = Step::Kind::load;
    } else if (!is_mapped(node(i)) && !picked.contains(i)) {
      continue;
    }
    step.is_sum_of_products = sums[i];
    const std::tuple key(levels[i], is_mapped(node(i)) && !sums[i], maps[i], halves[i]);
    ordered.emplace(key, std::move(step)).first->second.nodes.push_back(i);
  }
  for (auto& [key, step] : ordered) {
    for (const int number : step.nodes) owners_[number] = size();
    steps_.push_back(std::move(step));
  }
  for (int i = 0; i < std::ssize(graph.stores); ++i)
    steps_.push_back({Step::Kind::store, static_cast<int>(graph.stores[i].index.size()), {}, i});
  for (Step& step : steps_) {
    find_needs(step);
    if (step.kind == Step::Kind::store) find_overwritten(step);
  }
  order_terms();
  for (int number = 0; number < size(); ++number) {
    const Indices& nodes = steps_[number].nodes;
    if (!nodes.empty() && halves[nodes[0]] == Half::second) order_halves(number);
  }
}

void Steps::order_terms() {
  std::map<std::tuple<int, int, int>, Indices> terms;  // By their sum and their lines.
  for (int number = 0; number < size(); ++number) {
    if (steps_[number].kind != Step::Kind::product) continue;
    const int field = steps_[number].nodes[0];
    terms[{sum_of(field), pass(field).outer, pass(field).inner}].push_back(number);
  }
  for (const auto& [key, products] : terms) {
    std::set<int> feeders;
    for (const int product : products) {
      for (const int field : steps_[product].reads) {
        if (!steps_[owner(field)].is_source()) feeders.insert(owner(field));
      }
    }
    for (const int product : products)
      steps_[product].follows.assign(feeders.begin(), feeders.end());
  }
}

// A first half is the step before its second. A product that itself waits for the second half, or
// for any later step, cannot come between them.
void Steps::order_halves(int second) {
  const Indices& first = steps_[second - 1].nodes;
  for (int number = 0; number < size(); ++number) {
    const Step& step = steps_[number];
    if (step.kind == Step::Kind::product &&
        std::ranges::binary_search(first, pass(step.nodes[0]).operand) &&
        std::ranges::all_of(step.follows, [&](int other) { return other < second; }))
      steps_[second].follows.push_back(number);
  }
}

void Steps::find_needs(Step& step) const {
  std::set<int> seen(step.nodes.begin(), step.nodes.end());
  step.operations = static_cast<int>(step.nodes.size());
  std::set<int> picks;
  Indices open;
  const auto take_operands = [&](int number) {
    const Indices& operands = node(number).operands;
    if (node(number).op == Op::gather || step.needs_table()) {
      picks.insert(operands.begin(), operands.end());
    } else {
      open.insert(open.end(), operands.begin(), operands.end());
    }
  };
  for (const int number : step.nodes) take_operands(number);
  if (step.kind == Step::Kind::store) open.push_back(task_->graph.stores[step.store].node);

  while (!open.empty()) {
    const int number = open.back();
    open.pop_back();
    const Op op = node(number).op;
    if (op == Op::constant || op == Op::scalar || !seen.insert(number).second) continue;
    if (owner(number) >= 0) {
      step.reads.push_back(number);
      continue;
    }
    ++(node(number).points == 1 ? step.uniforms : step.operations);
    take_operands(number);
  }
  step.picks.assign(picks.begin(), picks.end());
}

void Steps::find_overwritten(Step& store) const {
  const Indices& written = task_->graph.stores[store.store].index;
  for (const auto [argument, result] : task_->in_place) {
    if (result != array_of(store)) continue;
    const std::set<int> entries(written.begin(), written.end());
    for (const Step& load : steps_) {
      if (load.kind != Step::Kind::load || array_of(load) != argument) continue;
      const Indices& read = node(load.nodes[0]).index;
      if (std::ranges::any_of(read, [&](int entry) { return entries.contains(entry); }))
        store.overwrites.push_back(load.nodes[0]);
    }
  }
}

Pass Steps::pass(int number) const {
  const Node& product = node(number);
  const Constant& matrix = task_->graph.matrices[product.source];
  return {matrix, product.points / matrix.rows() / product.inner, product.inner,
          product.operands[0]};
}

int Steps::array_of(const Step& step) const {
  return step.kind == Step::Kind::store
             ? task_->place_of_result(task_->graph.stores[step.store].result)
             : task_->place_of_argument(node(step.nodes[0]).source);
}

bool Steps::holds_result(int number) const {
  const Constant& matrix = pass(number).matrix;
  return sum_of(number) != number ? matrix.rows() <= matrix.columns
                                  : matrix.rows() < matrix.columns;
}

std::vector<Indices> Steps::strands_of(const Indices& steps) const {
  Sets strands(steps.size());
  std::map<int, int> first_users;
  std::map<int, int> first_by_formula;
  for (int i = 0; i < std::ssize(steps); ++i) {
    const Step& step = steps_[steps[i]];
    // Apart, each value of a recurrence or of a small solve would repeat all the work before it.
    if (step.points == 1) {
      const int end = step.nodes.empty() ? task_->graph.stores[step.store].node : step.nodes[0];
      strands.union_set(i, first_by_formula.emplace(formulas_[end], i).first->second);
    }
    for (const Indices* fields : {&step.nodes, &step.reads}) {
      for (const int field : *fields)
        strands.union_set(i, first_users.emplace(field, i).first->second);
    }
    for (const int field : step.overwrites) {
      if (std::ranges::binary_search(steps, owner(field)))
        strands.union_set(i, first_users.at(field));
    }
  }
  std::vector<Indices> all;
  std::map<std::size_t, std::size_t> places;
  for (std::size_t i = 0; i < steps.size(); ++i) {
    const auto [place, is_new] = places.emplace(strands.find_set(i), all.size());
    if (is_new) all.emplace_back();
    all[place->second].push_back(steps[i]);
  }
  return all;
}

}  // namespace kiln::element::compiler
