#include "elements/functions.hpp"

#include "support/operators.hpp"

namespace kiln::test {
namespace {

using element::Array;
using element::Field;
using element::Function;
using element::Tracer;

Operator identity(int size) {
  std::vector<Operator::Entry> entries;
  entries.reserve(size);
  for (int i = 0; i < size; ++i) entries.push_back({i, i, 1});
  return {size, size, entries};
}

/// Random, but a half turn multiplies it by `parity`.
Operator mirrored(int rows, int columns, double parity) {
  const Operator random = random_operator(rows, columns, 1);
  std::vector<Operator::Entry> entries;
  for (const auto& [row, column, value] : random.entries()) {
    entries.push_back({row, column, value});
    entries.push_back({rows - 1 - row, columns - 1 - column, parity * value});
  }
  return {rows, columns, entries};
}

/// The weak Laplacian of `u`, given its derivatives and a symmetric 3 x 3 matrix at each point.
Field laplacian(const std::vector<Kron>& d, const Field& u, const Array& g) {
  const Field x = d[0] * u;
  const Field y = d[1] * u;
  const Field z = d[2] * u;
  return transpose(d[0]) * (g[0] * x + g[1] * y + g[2] * z) +
         transpose(d[1]) * (g[1] * x + g[3] * y + g[4] * z) +
         transpose(d[2]) * (g[2] * x + g[4] * y + g[5] * z);
}

}  // namespace

Function hexahedral_poisson(int nodes, int points) {
  Tracer tracer("poisson");
  const Field u = tracer.array("u", {nodes * nodes * nodes});
  const Array g = tracer.array("g", {6, points * points * points});
  const Field nu = tracer.scalar("nu");
  const Operator b = nodes == points ? identity(nodes) : mirrored(points, nodes, 1);
  const Operator d = mirrored(points, points, -1);
  const Operator i = identity(points);
  const Kron basis = kron(b, b, b);
  const Field w = laplacian({kron(i, i, d), kron(i, d, i), kron(d, i, i)}, basis * u, g);
  tracer.result("v", nu * (transpose(basis) * w));
  return tracer.finish();
}

Function hexahedral_mass(int nodes, int points) {
  Tracer tracer("mass");
  const Field u = tracer.array("u", {nodes * nodes * nodes});
  const Field weights = tracer.array("weights", {points * points * points});
  const Operator b = mirrored(points, nodes, 1);
  tracer.result("v", transpose(kron(b, b, b)) * (weights * (kron(b, b, b) * u)));
  return tracer.finish();
}

Function tetrahedral_poisson(int nodes, int points) {
  Tracer tracer("poisson");
  const Field u = tracer.array("u", {nodes});
  const Array g = tracer.array("g", {6, points});
  const auto d = [&](unsigned seed) { return Kron(random_operator(points, nodes, 1, seed)); };
  tracer.result("v", laplacian({d(1), d(2), d(3)}, u, g));
  return tracer.finish();
}

Function volume_term(int nodes, int components) {
  Tracer tracer("volume");
  const Array q = tracer.array("q", {components, nodes});
  const Array a = tracer.array("a", {2, components, components, 1});
  std::vector<Field> sums(components, tracer.constant(0));
  for (int d = 0; d < 2; ++d) {
    const Operator k = random_operator(nodes, nodes, 0.9, d + 1);
    for (int to = 0; to < components; ++to) {
      for (int from = 0; from < components; ++from) sums[to] += (k * q[from]) * a[d][from][to];
    }
  }
  tracer.result("r", sums);
  return tracer.finish();
}

Function lifted_components(int nodes, int components, double last_factor) {
  Tracer tracer("lift");
  const Array u = tracer.array("u", {components, nodes});
  const Array faces = tracer.array("faces", {components, nodes + 3});
  const Array shared = tracer.array("shared", {components, nodes});
  const Field scale = tracer.scalar("dt") * shared[0] * shared[components - 1];
  const Operator lift = random_operator(nodes, nodes + 3, 1);
  std::vector<Field> sums;
  sums.reserve(components);
  for (int c = 0; c < components; ++c)
    sums.push_back((u[c] + lift * faces[c]) * scale * (c == components - 1 ? last_factor : 1));
  tracer.result("v", sums);
  return tracer.finish();
}

Function viscous_term(int nodes, int components) {
  Tracer tracer("viscous");
  const Array u = tracer.array("u", {components, nodes});
  const Field metric = 2 + sin(Field(tracer.array("x", {nodes})));
  const auto matrix = [&](int rows, unsigned seed) {
    return random_operator(rows, nodes, 1, seed);
  };
  std::vector<Field> gradients;
  std::vector<Field> at_faces;
  for (int c = 0; c < components; ++c) {
    gradients.push_back(metric * (matrix(nodes, 1) * u[c]));
    at_faces.push_back(matrix(nodes + 6, 2) * gradients.back());
  }
  std::vector<Field> divergences;
  divergences.reserve(components);
  for (int c = 0; c < components; ++c) {
    const Field flux = u[c] * gradients[(c + 1) % components] - gradients[c];
    divergences.push_back(matrix(nodes, 3) * (metric * flux));
  }
  tracer.result("divergence", divergences);
  tracer.result("faces", at_faces);
  return tracer.finish();
}

Function own_matrix(int order) {
  Tracer tracer("own");
  const Field u = tracer.array("u", {order});
  const Field matrix = tracer.array("matrix", {order * order});
  Field v = tracer.constant(0);
  for (int j = 0; j < order; ++j) v += slice(matrix, j, order * order, order) * u[j];
  tracer.result("v", v);
  return tracer.finish();
}

Function prism_quotient(int triangle, int layers) {
  Tracer tracer("prism");
  const Field u = tracer.array("u", {layers * triangle});
  const Kron across = kron(identity(layers), random_operator(triangle + 3, triangle, 1));
  const Kron along = kron(random_operator(layers, layers, 1), identity(triangle));
  const Field w = across * u;
  tracer.result("v", along * (transpose(across) * (sin(w) / w)));
  return tracer.finish();
}

Function sensor(int points) {
  Tracer tracer("sensor");
  const Array u = tracer.array("u", {2, points});
  const Field size = tracer.array("size", {1});
  const Field mean = sum(u[0]) / points;
  const Field spread = max(u[0]) - min(u[1]);
  std::vector<double> ramp(points);
  for (int i = 0; i < points; ++i) ramp[i] = 1.0 + i;
  const Field limited = where(spread > 1.5 * size, mean + (u[0] - mean) / spread, u[1]);
  tracer.result("limited", limited * tracer.constant(ramp));
  tracer.result("spread", spread);
  const Field jumps = slice(limited, 1, points) - slice(limited, 0, points - 1);
  tracer.result("edges", exp(element::concatenate({mean, jumps, tracer.constant(0), size})));
  return tracer.finish();
}

Function exchange(int points) {
  Tracer tracer("exchange");
  const Array u = tracer.array("u", {2, points});
  const Field first = u[1];
  const Field shifted = element::concatenate({slice(u[0], 1, points), first[0]});
  tracer.result("u", {first * first[points - 1], shifted});
  return tracer.finish();
}

Function sparse_product(int rows, int columns) {
  Tracer tracer("sparse");
  const Field u = tracer.array("u", {columns});
  const Operator a = random_operator(rows, columns, 0.04);
  tracer.result("v", u - transpose(a) * tanh(a * u));
  return tracer.finish();
}

}  // namespace kiln::test
