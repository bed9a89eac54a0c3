// Stream C and stream B: one thread computes every row of its columns, straight from global memory.
// There is no shared memory and no barrier. Rows are taken in clustered order, which keeps few
// values alive at once.
#include "ops/matmul/families.hpp"
#include "ops/matmul/unrolled.hpp"

namespace kiln::matmul {
namespace {

class Stream final : public TiledGenerator {
 public:
  using Order = decltype(&UnrolledKernel::stream_c);

  Stream(const char* name, Order order) : name_(name), order_(order) {}

  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    ParameterReader reader(parameters);
    const UnrolledShape shape(reader, 1);
    reader.finish();

    const Product product = to_product(problem);
    UnrolledKernel kernel(name_, product, target, shape);
    kernel.builder().when(kernel.active(), [&] {
      (kernel.*order_)(cluster(product, product.rows()).front(), [&](int column) {
        return kernel.frame().b(column).load(shape.columns, shape.load_hint);
      });
    });
    return kernel.candidate();
  }

 private:
  const char* name_;
  Order order_;
};

}  // namespace

std::unique_ptr<Generator> stream_c() {
  return std::make_unique<Stream>("kiln_stream_c", &UnrolledKernel::stream_c);
}

std::unique_ptr<Generator> stream_b() {
  return std::make_unique<Stream>("kiln_stream_b", &UnrolledKernel::stream_b);
}

}  // namespace kiln::matmul
