// Steps the heat equation on many short rods at once. One step is so little work that the host's
// time to launch it would decide the speed, so 50 steps are replayed as one graph.
//
// Usage: kiln-heat [BACKEND]
#include <algorithm>
#include <cmath>
#include <iostream>
#include <kiln/kiln.hpp>
#include <numbers>
#include <vector>

namespace {

constexpr int points = 16;  // Along a rod, whose ends are held at 0.
constexpr int rods = 256;
constexpr double diffusion = 0.25;  // Diffusivity * dt / dx^2.
constexpr int steps_in_graph = 50;
constexpr int replays = 4;

/// One step of forward Euler.
kiln::Operator step_operator() {
  std::vector<kiln::Operator::Entry> entries;
  for (int i = 0; i < points; ++i) {
    entries.push_back({i, i, 1 - 2 * diffusion});
    if (i > 0) entries.push_back({i, i - 1, diffusion});
    if (i + 1 < points) entries.push_back({i, i + 1, diffusion});
  }
  return {points, points, entries};
}

/// A rod is a column. Half a sine wave keeps its shape, and shrinks by one factor each step.
std::vector<double> exact_temperature(int steps) {
  const double angle = std::numbers::pi / (points + 1);
  const double height = std::pow(1 - 2 * diffusion * (1 - std::cos(angle)), steps);
  std::vector<double> u;
  for (int i = 1; i <= points; ++i) {
    for (int rod = 1; rod <= rods; ++rod) u.push_back(height * std::sin(i * angle) * rod / rods);
  }
  return u;
}

std::vector<double> simulate(const kiln::Device& device) {
  const kiln::Stream stream = device.create_stream();
  const kiln::Matrix u = device.allocate(kiln::DType::f64, points, rods);
  const kiln::Matrix v = device.allocate(kiln::DType::f64, points, rods);
  stream.upload<double>(u, exact_temperature(0));

  const kiln::MatmulPlan plan = device.plan({.a = {step_operator()}, .columns = rods});
  const kiln::Launch there = plan.bind(u, v);
  const kiln::Launch back = there.rebind(v, u);
  std::vector<kiln::Launch> steps;
  while (steps.size() < steps_in_graph) steps.insert(steps.end(), {there, back});

  const kiln::Graph graph = device.create_graph(steps);
  for (int i = 0; i < replays; ++i) stream.launch(graph);
  return stream.download<double>(u);
}

}  // namespace

int main(int argc, char** argv) try {
  const kiln::Device device = kiln::open(argc > 1 ? argv[1] : "auto");
  const int steps = replays * steps_in_graph;
  const bool right = std::ranges::equal(simulate(device), exact_temperature(steps),
                                        [](double a, double b) { return std::abs(a - b) < 1e-12; });
  std::cout << steps << " steps on " << device.info().name << (right ? " match" : " DO NOT match")
            << " the exact solution\n";
  return right ? 0 : 1;
} catch (const kiln::Error& error) {
  std::cerr << error.what() << '\n';
  return error.status() == kiln::Status::unavailable ? 3 : 1;
}
