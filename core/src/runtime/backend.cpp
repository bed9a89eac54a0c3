#include "kiln/sdk/backend.hpp"

#include <utility>

namespace kiln::backend {
namespace {

class LoopGraph final : public Graph {
 public:
  explicit LoopGraph(std::vector<const LaunchConfig*> launches) : launches_(std::move(launches)) {}

  void launch(Stream& stream) const override {
    for (const LaunchConfig* config : launches_) config->launch(stream);
  }

 private:
  std::vector<const LaunchConfig*> launches_;
};

}  // namespace

std::unique_ptr<Graph> Device::create_graph(std::vector<const LaunchConfig*> launches) {
  return std::make_unique<LoopGraph>(std::move(launches));
}

}  // namespace kiln::backend
