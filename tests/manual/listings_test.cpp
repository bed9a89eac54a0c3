// The manual's C++ listings that are in no example program, each with its inputs and its check.
#include <gmock/gmock.h>

#include <vector>

#include "support/environment.hpp"

namespace kiln::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;

struct Listing : DeviceTest {
  Listing() : DeviceTest("auto") {}

  template <Element T>
  Matrix dense(int rows, int columns, const std::vector<T>& values) const {
    const Buffer buffer = device().allocate(values.size() * sizeof(T));
    const Matrix matrix(buffer, dtype_of<T>, rows, columns, columns);
    device().create_stream().upload<T>(matrix, values);
    return matrix;
  }
};

TEST_F(Listing, Layouts) {
  const Device& device = this->device();
  const Stream stream = device.create_stream();
  const double values[] = {1, 2, 0, 0, 0, 3};
  const Operator a(2, 3, values, 3);
  const Matrix results = dense(1000, 2, std::vector(2000, 1.0));
  const Buffer u_buffer = dense(1000, 3, std::vector(3000, 1.0)).buffer();
  const Buffer& v_buffer = results.buffer();
  const double dt = 0.5;

  const kiln::View u(u_buffer, kiln::DType::f64, {1000, 3}, {3, 1});  // (elements, nodes)
  const kiln::View v(v_buffer, kiln::DType::f64, {1000, 2}, {2, 1});

  kiln::Matmul step{.a = {a}, .beta = 1, .scalars = kiln::Matmul::Scalars::alpha};
  const std::size_t alignment = step.expect(u, v);  // Sets its layout and its columns.
  const kiln::MatmulPlan plan = device.plan(step, {.alignment = alignment});
  stream.launch(plan.bind(u, v, std::vector{dt}));  // v[e] += dt * A * u[e].

  EXPECT_THAT(stream.download<double>(results), Each(2.5));
}

TEST_F(Listing, Reductions) {
  const Device& device = this->device();
  const Stream stream = device.create_stream();
  const Matrix x = dense(3, 128, std::vector(384, 0.5));
  const Matrix e = dense(1, 100, std::vector(100, 2.02e-6));
  const Matrix u = dense(1, 100, std::vector(100, -1.0));

  const kiln::ReducePlan sum = device.plan({.op = kiln::Reduction::sum, .columns = 128});
  const kiln::Matrix sums = device.allocate(kiln::DType::f64, 1, x.rows());
  stream.launch(sum.bind(x, sums));

  const kiln::ReducePlan norm = device.plan({.op = kiln::Reduction::error_norm, .all = true});
  const kiln::Matrix estimate = device.allocate(kiln::DType::f64, 1, 1);
  stream.launch(norm.bind(e, u, estimate, {.atol = 1e-8, .rtol = 1e-6}));

  EXPECT_THAT(stream.download<double>(sums), ElementsAre(64, 64, 64));
  EXPECT_NEAR(stream.download<double>(estimate).at(0), 400, 1e-11);
}

TEST_F(Listing, Cholesky) {
  const Device& device = this->device();
  const Stream stream = device.create_stream();
  const int count = 3;
  // Ones, with 2 on the diagonal: each row sums to 36.
  std::vector<float> values(count * 35 * 35, 1);
  for (int row = 0; row < count * 35; ++row) values[row * 35 + row % 35] = 2;
  const Matrix sides = dense(count, 35, std::vector<float>(count * 35, 36));
  const Buffer a_buffer = dense(count * 35, 35, values).buffer();
  const Buffer& b_buffer = sides.buffer();

  const kiln::DType f32 = kiln::DType::f32;
  const kiln::CholeskyPlan plan = device.plan(
      kiln::Cholesky{.order = 35, .dtype = f32, .step = kiln::Cholesky::Step::factor_solve});
  const kiln::MatrixBatch a(a_buffer, f32, count, 35, 35, /*ld=*/35, /*stride=*/35 * 35);
  const kiln::MatrixBatch b(b_buffer, f32, count, 35, 1, /*ld=*/1, /*stride=*/35);
  const kiln::Matrix status = device.allocate(kiln::DType::i32, 1, count);
  stream.launch(plan.bind(a, a, b, b, status));  // In place: A becomes L, and B becomes X.

  EXPECT_THAT(stream.download<std::int32_t>(status), Each(0));
  EXPECT_THAT(stream.download<float>(sides), Each(FloatNear(1, 1e-4)));
}

TEST_F(Listing, Elements) {
  const Device& device = this->device();
  const Stream stream = device.create_stream();
  const Matrix displacements = dense<double>(1, 4, {9, 1, 3, 7});
  const Matrix stiffnesses = dense<double>(1, 3, {1, 2, 3});
  const Matrix forces = device.allocate(DType::f64, 1, 4);

  kiln::element::Tracer tracer("springs");
  const kiln::element::Field u = tracer.array("u", {2});
  const kiln::element::Field stiffness = tracer.array("stiffness", {1});
  const double k[] = {1, -1, -1, 1};
  tracer.result("force", stiffness * (kiln::Operator(2, 2, k, 2) * u));

  using enum kiln::Layout::Kind;
  const kiln::PerElementPlan plan = device.plan(kiln::PerElement{
      .function = tracer.finish(), .layouts = {{restricted}, {packed}, {restricted}}});

  const kiln::Restriction mesh(std::vector{-1, 1, 1, 2, 2, 3}, /*points=*/2, /*size=*/4);
  const std::vector<kiln::View> arrays{mesh(displacements), stiffnesses, mesh(forces)};
  stream.launch(plan.bind(arrays));

  EXPECT_THAT(stream.download<double>(forces), ElementsAre(0, -3, -8, 12));
}

using OpenclListing = OpenclTest;

TEST_F(OpenclListing, Launching) {
  const kiln::Device device = kiln::open("opencl");
  const kiln::Stream stream = device.create_stream();
  const kiln::Module module = device.compile(R"(
      kernel void scale(global float* to, global const float* from, float factor) {
        to[get_global_id(0)] = factor * from[get_global_id(0)];
      })");
  const kiln::Kernel scale = module.kernel("scale");

  const kiln::Matrix x = device.allocate(kiln::DType::f32, 1, 1024);
  const kiln::Matrix y = device.allocate(kiln::DType::f32, 1, 1024);
  stream.upload<float>(x, std::vector(1024, 1.0f));

  const kiln::LaunchConfig config(kiln::Blocks{{8}}, {128});
  const kiln::Launch there = scale.bind(config, y, x, 2.0f);
  stream.launch(there);                      // y = 2 * x.
  stream.launch(scale, config, x, y, 3.0f);  // Without binding: x = 3 * y.

  const kiln::Graph both_ways = device.create_graph(std::vector{there, there.rebind(x, y)});
  stream.launch(both_ways);  // y = 2 * x, then x = 2 * y.

  EXPECT_THAT(stream.download<float>(x), Each(24));
}

}  // namespace
}  // namespace kiln::test
