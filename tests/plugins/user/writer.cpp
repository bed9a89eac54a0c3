#include <kiln/builder.hpp>

int main() {
  kiln::builder::Builder k("seven", 1);
  k.pointer_parameter("x", kiln::builder::Scalar::f32).store(7);

  const kiln::Device device = kiln::open("example");
  const kiln::Stream stream = device.create_stream();
  const kiln::Matrix x = device.allocate(kiln::DType::f32, 1, 1);
  stream.launch(compile(k, device), k.grid_for(1), x);
  return stream.download<float>(x).at(0) == 7 ? 0 : 1;
}
