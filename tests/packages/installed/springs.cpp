// An element kernel from C++: the forces in a chain of three springs, whose first node is fixed.
#include <iostream>
#include <kiln/kiln.hpp>
#include <vector>

int main() {
  kiln::element::Tracer tracer("springs");
  const double k[] = {1, -1, -1, 1};
  tracer.result("force", kiln::Operator(2, 2, k, 2) * tracer.array("u", {2}));

  using enum kiln::Layout::Kind;
  const kiln::Device device = kiln::open();
  const kiln::PerElementPlan plan = device.plan(
      kiln::PerElement{.function = tracer.finish(), .layouts = {{restricted}, {restricted}}});

  const kiln::Stream stream = device.create_stream();
  const kiln::Matrix u = device.allocate(kiln::DType::f64, 1, 3);
  const kiln::Matrix forces = device.allocate(kiln::DType::f64, 1, 3);
  stream.upload<double>(u, std::vector{1.0, 3.0, 7.0});
  const kiln::Restriction mesh(std::vector{-1, 0, 0, 1, 1, 2}, /*points=*/2, /*size=*/3);
  stream.launch(plan.bind(std::vector<kiln::View>{mesh(u), mesh(forces)}));

  const bool right = stream.download<double>(forces) == std::vector{-1.0, -2.0, 4.0};
  std::cout << "the forces are " << (right ? "right" : "wrong") << '\n';
  return right ? 0 : 1;
}
