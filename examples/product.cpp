// The README's example: plan once, bind once, launch often.
#include <iostream>
#include <kiln/kiln.hpp>

int main() try {
  const kiln::Device device = kiln::open();
  const kiln::Stream stream = device.create_stream();

  const double values[] = {1, 2, 0, 0, 0, 3};
  const kiln::Operator a(2, 3, values, 3);
  const kiln::MatmulPlan plan = device.plan({.a = {a}, .beta = 1});

  const int n = 100'000;
  const kiln::Matrix b = device.allocate(kiln::DType::f64, 3, n);
  const kiln::Matrix c = device.allocate(kiln::DType::f64, 2, n);
  stream.upload<double>(b, std::vector(3 * n, 1.0));
  stream.upload<double>(c, std::vector(2 * n, 0.0));

  const kiln::Launch step = plan.bind(b, c);
  for (int i = 0; i < 10; ++i) stream.launch(step);

  std::cout << plan.explain();
  return stream.download<double>(c) == std::vector(2 * n, 30.0) ? 0 : 1;
} catch (const kiln::Error& error) {
  std::cerr << error.what() << '\n';
  return error.status() == kiln::Status::unavailable ? 3 : 1;
}
