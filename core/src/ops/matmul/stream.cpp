// Stream C and stream B: a thread computes rows of its columns straight from global memory, with no
// shared memory and no barrier. Rows are taken in clustered order, which keeps few values alive.
//
// With `rows`, each cluster of that many goes to a block of its own. A tile's blocks are
// neighbours, so the rows of B that they have in common come from L2. Threads then need few
// registers, and blocks can be wide, which gives DRAM long bursts.
#include "numeric.hpp"
#include "ops/matmul/families.hpp"
#include "ops/matmul/unrolled.hpp"

namespace kiln::matmul {
namespace {

/// A block is one register of columns. Going along all rows at once, a line of each, moves more
/// than going along one at a time.
void read_for_cpu(UnrolledShape& shape, ParameterReader& reader, const Product& product,
                  const Target& target) {
  shape.lanes = reader.get("lanes", 1, 1, 1024);
  shape.columns =
      reader.power_of_two("columns", target.max_vector_bytes / product.element_bytes(), 16);
  shape.early_b = reader.get("early_b", 0, 0, 4096);
  shape.early_c = reader.get("early_c", 0, 0, 4096);
  shape.ahead = reader.get("ahead", 0, 0, 1 << 16);
  shape.streams_c = reader.flag("streaming", false);
}

class Stream final : public TiledGenerator {
 public:
  using Order = decltype(&UnrolledKernel::stream_c);

  Stream(const char* name, Order order) : name_(name), order_(order) {}

  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    ParameterReader reader(parameters);
    UnrolledShape shape(reader, UnrolledShape::Teams::apart);
    const int rows = reader.get("rows", 4096, 1, 4096);
    const Product product = to_product(problem);
    if (target.vector_registers > 0) read_for_cpu(shape, reader, product, target);
    reader.finish();
    refuse_transposed(product, target);

    const std::vector<Group> groups =
        cluster(product, ceil_div(product.rows(), ceil_div(product.rows(), rows)));
    shape.parts = static_cast<int>(groups.size());

    UnrolledKernel kernel(name_, product, target, shape);
    const auto load_b = [&](int column) { return kernel.load_b(column); };
    kernel.builder().when(kernel.active(), [&] {
      kernel.for_each_part([&](int part) { (kernel.*order_)(groups[part], load_b); });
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
