// A product from C++: plan once, bind once, launch often.
#include <iostream>
#include <kiln/kiln.hpp>
#include <vector>

int main() try {
  const kiln::Device device = kiln::open();  // The best one. Or name it: "ptx", "opencl:1".
  const kiln::Stream stream = device.create_stream();

  const double values[] = {1, 2, 0, 0, 0, 3};
  const kiln::Operator a(2, 3, values, /*ld=*/3);
  const int n = 100'000;
  const kiln::Matrix b = device.allocate(kiln::DType::f64, 3, n);
  const kiln::Matrix c = device.allocate(kiln::DType::f64, 2, n);
  stream.upload<double>(b, std::vector(3 * n, 1.0));
  stream.upload<double>(c, std::vector(2 * n, 0.0));

  const kiln::MatmulPlan plan = device.plan({.a = {a}, .beta = 1});  // Chooses and compiles.
  const kiln::Launch step = plan.bind(b, c);                         // Does every check.
  for (int i = 0; i < 10; ++i) stream.launch(step);                  // C += A * B.

  std::cout << plan.explain();
  return stream.download<double>(c) == std::vector(2 * n, 30.0) ? 0 : 1;
} catch (const kiln::Error& error) {
  std::cerr << error.what() << '\n';
  return error.status() == kiln::Status::unavailable ? 3 : 1;
}
