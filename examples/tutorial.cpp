// The kernels of docs/builder.md, each checked. `kiln-tutorial [BACKEND]`
#include <cmath>
#include <iostream>
#include <kiln/builder.hpp>
#include <string>
#include <vector>

using namespace kiln::builder;

namespace {

struct Gpu {
  kiln::Device device;
  kiln::Stream stream = device.create_stream();

  /// A matrix whose element number `i`, counted row by row, is `i % period`.
  kiln::Matrix ramp(int rows, int columns, int period) const {
    std::vector<float> values(rows * columns);
    for (int i = 0; i < rows * columns; ++i) values[i] = static_cast<float>(i % period);
    const kiln::Matrix matrix = device.allocate(kiln::DType::f32, rows, columns);
    stream.upload<float>(matrix, values);
    return matrix;
  }

  bool holds(const kiln::Matrix& matrix, const std::function<double(int)>& expected,
             double tolerance = 0) const {
    for (int i = 0; const float value : stream.download<float>(matrix)) {
      if (!(std::abs(value - expected(i++)) <= tolerance)) return false;
    }
    return true;
  }
};

Builder saxpy() {
  Builder k("saxpy", 128);
  const Value n = k.parameter("n", Scalar::u32);
  const Value a = k.parameter("a", Scalar::f32);
  const Pointer x = k.pointer_parameter("x", Scalar::f32);
  const Pointer y = k.pointer_parameter("y", Scalar::f32);

  const Value i = k.block_index() * k.threads() + k.thread_index();
  k.return_if(i >= n);
  (y + i).store(fma(a, (x + i).load(), (y + i).load()));
  return k;
}

bool try_saxpy(const Gpu& gpu) {
  const auto& [device, stream] = gpu;
  const int n = 1000;
  const kiln::Matrix x = gpu.ramp(1, n, 7);
  const kiln::Matrix y = gpu.ramp(1, n, 5);

  const Builder k = saxpy();
  const kiln::Kernel kernel = compile(k, device);
  stream.launch(kernel.bind(k.grid_for(n), n, 2.0f, x, y));

  return gpu.holds(y, [](int i) { return 2 * (i % 7) + i % 5; });
}

Builder softmax() {
  Builder k("softmax", 32);
  const Value n = k.parameter("n", Scalar::u32);
  const Pointer x = k.pointer_parameter("x", Scalar::f32);
  const Value ld = k.parameter("ld", Scalar::i64);
  const Pointer row = x + k.block_index().to(Scalar::i64) * ld;
  const Team team(k, 32);

  Variable sum(k.constant(Scalar::f32, 0));
  k.repeat(team.lane(), n, team.width(), [&](const Value& j) { sum += exp((row + j).load()); });
  for (int mask = 1; mask < team.width(); mask *= 2) sum += team.exchange_xor(sum, mask);
  k.repeat(team.lane(), n, team.width(),
           [&](const Value& j) { (row + j).store(exp((row + j).load()) / sum); });
  return k;
}

bool try_softmax(const Gpu& gpu) {
  const kiln::Matrix x = gpu.ramp(3, 100, 2);
  gpu.stream.launch(compile(softmax(), gpu.device), kiln::LaunchConfig(kiln::Blocks{{3}}, {32}),
                    100, x, x.ld());
  return gpu.holds(x, [](int i) { return std::exp(i % 2) / (50 + 50 * std::exp(1)); }, 1e-8);
}

/// A matrix in a kernel: its first element, and the distance from one row to the next.
struct MatrixParameter {
  Pointer first;
  Value ld;

  MatrixParameter(Builder& k, const std::string& name)
      : first(k.pointer_parameter(name, Scalar::f32)), ld(k.parameter(name + "_ld", Scalar::i64)) {}

  Pointer at(const Value& row, const Value& column) const {
    return first + row.to(Scalar::i64) * ld + column;
  }
};

/// C = A * B, for n x n matrices. Each thread keeps a tile of C in registers.
Builder product(int n, int tile) {
  Builder k("product", 64);
  const MatrixParameter a(k, "a"), b(k, "b"), c(k, "c");
  const Value t = k.block_index() * k.threads() + k.thread_index();
  const Value row = t / (n / tile) * tile;
  const Value column = t % (n / tile) * tile;
  k.return_if(row >= n);

  FieldArray sum(tile * tile, k.constant(Scalar::f32, 0));
  k.repeat(0, n, 1, [&](const Value& p) {
    const FieldArray left(tile, [&](int i) { return a.at(row + i, p).load(); });
    const FieldArray right(tile, [&](int j) { return b.at(p, column + j).load(); });
    for (int i = 0; i < tile; ++i) {
      for (int j = 0; j < tile; ++j) sum[i * tile + j] = fma(left[i], right[j], sum[i * tile + j]);
    }
  });
  for (int i = 0; i < tile; ++i) {
    for (int j = 0; j < tile; ++j) c.at(row + i, column + j).store(sum[i * tile + j]);
  }
  return k;
}

bool try_product(const Gpu& gpu) {
  const auto& [device, stream] = gpu;
  const int n = 48;
  const kiln::Matrix a = gpu.ramp(n, n, 7), b = gpu.ramp(n, n, 5), c = gpu.ramp(n, n, 3);

  const Builder k = product(n, 4);
  const kiln::Kernel kernel = compile(k, device);
  stream.launch(kernel, k.grid_for(n * n / 16), a, a.ld(), b, b.ld(), c, c.ld());

  std::cout << kernel.resources() << '\n';
  return gpu.holds(c, [](int i) {
    int sum = 0;
    for (int p = 0; p < n; ++p) sum += (i / n * n + p) % 7 * ((p * n + i % n) % 5);
    return sum;
  });
}

void compare_tiles() try {
  for (const int tile : {4, 8, 16}) {
    const kiln::GeneratedKernel kernel =
        generate(product(64, tile), {.backend = "ptx", .architecture = "sm_90", .compile = true});
    std::cout << tile << ": " << kernel.resources << '\n';
  }
} catch (const kiln::Error& error) {
  if (error.status() != kiln::Status::unavailable) throw;
  std::cout << "skipped the comparison of tiles: " << error.what() << '\n';
}

bool try_reduction(const Gpu& gpu) {
  const auto& [device, stream] = gpu;
  const kiln::Matrix rho = gpu.ramp(2, 600, 2);
  const kiln::Matrix u = gpu.ramp(2, 600, 3);
  const kiln::Matrix total = gpu.ramp(1, 1, 1);

  const kiln::Term energy = make_term(kiln::DType::f32, 2, 1, [](const auto& x, const auto& s) {
    return s[0] * x[0] * x[1] * x[1] / 2;
  });
  const kiln::ReducePlan plan = device.plan(
      {.op = kiln::Reduction::sum, .dtype = kiln::DType::f32, .all = true, .term = energy});
  const double cell_volume = 0.25;
  stream.launch(plan.bind(std::array{rho, u}, total, std::array{cell_volume}));

  return gpu.holds(total, [](int) { return 125; });  // 200 periods, whose rho * u^2 sum to 5.
}

}  // namespace

int main(int argc, char** argv) try {
  kiln::Device device = kiln::open(argc > 1 ? argv[1] : "auto", kiln::DType::f32);
  if (device.info().backend == "cpu") device = kiln::open("opencl");  // Its blocks have one thread.
  const Gpu gpu{device};
  compare_tiles();
  int wrong = 0;
  for (const auto& [name, attempt] : {std::pair{"saxpy", &try_saxpy},
                                      {"softmax", &try_softmax},
                                      {"product", &try_product},
                                      {"reduction", &try_reduction}}) {
    const bool is_right = attempt(gpu);
    std::cout << name << (is_right ? " is right\n" : " is WRONG\n");
    wrong += is_right ? 0 : 1;
  }
  return wrong == 0 ? 0 : 1;
} catch (const kiln::Error& error) {
  std::cerr << error.what() << '\n';
  return error.status() == kiln::Status::unavailable ? 3 : 1;
}
