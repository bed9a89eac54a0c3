#include "ops/matmul/tile_loader.hpp"

#include <algorithm>
#include <vector>

namespace kiln::matmul {
namespace {

class RegisterLoader final : public TileLoader {
 public:
  void start(codegen::Builder& /*builder*/, std::span<const Transfer> transfers,
             int lanes) const override {
    constexpr std::size_t in_flight = 16;  // At most 64 registers.
    while (!transfers.empty()) {
      const auto batch = transfers.first(std::min(transfers.size(), in_flight));
      std::vector<codegen::Value> values;
      for (const Transfer& transfer : batch) {
        values.push_back(transfer.from.load(lanes, codegen::Cache::read_only));
      }
      for (std::size_t i = 0; i < batch.size(); ++i) batch[i].to.store(values[i]);
      transfers = transfers.subspan(batch.size());
    }
  }

  void wait(codegen::Builder& /*builder*/) const override {}
};

}  // namespace

const TileLoader& register_loader() {
  static const RegisterLoader loader;
  return loader;
}

}  // namespace kiln::matmul
