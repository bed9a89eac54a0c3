#include "ptx/panel/generator.hpp"

#include <algorithm>
#include <bit>

#include "fail.hpp"
#include "numeric.hpp"
#include "ptx/panel/kernel.hpp"
#include "ptx/panel/model.hpp"

namespace kiln::ptx::panel {
namespace {

Wishes read_wishes(ParameterReader& reader) {
  return {.warps = reader.find("warps", 1, 28),
          .width = reader.find("width", 1, 64),
          .panels = reader.find("panels", 1, 16),
          .stages = reader.find("stages", 2, 16),
          .ring_kb = reader.find("ring_kb", 8, 1024),
          .value_bytes = reader.find("value_bytes", 2, 8),
          .streamed = reader.find("streamed", 0, 1),
          .unroll = reader.power_of_two("unroll", 4, 8),
          .residents = reader.get("residents", 1, 1, 8)};
}

/// Tall boxes need fewer copies, but round the rows up, which wastes shared memory.
Boxes tallest_boxes(const matmul::Product& product) {
  Boxes least = cover_with_boxes(product, 8);
  for (const int rows : {32, 16}) {
    Boxes boxes = cover_with_boxes(product, rows);
    if (boxes.count * rows <= 1.04 * least.count * least.rows && boxes.count >= 8) return boxes;
  }
  return least;
}

class PanelGenerator final : public Generator {
 public:
  explicit PanelGenerator(bool tma) : tma_(tma) {}

  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    const matmul::Product product = matmul::to_product(problem);
    ParameterReader reader(parameters);
    Wishes wishes = read_wishes(reader);
    const bool aligned = tma_ || reader.flag("aligned", true);
    const KernelOptions options{
        .columns = aligned ? 16 / product.element_bytes() : 1,

        .dynamic = tma_,
        .hint = reader.flag("streaming", false) ? Cache::streaming : Cache::normal};
    if (!tma_) wishes.producer_warps = 4;  // One for each scheduler.

    reader.finish();
    if (!std::has_single_bit(static_cast<unsigned>(wishes.value_bytes.value_or(8)))) {
      reject("parameter 'value_bytes' is {}, but must be 2, 4 or 8", *wishes.value_bytes);
    }
    if (product.nonzeros() == 0) refuse("the operator is zero");

    const Boxes boxes = tma_ ? tallest_boxes(product) : cover_with_boxes(product, 8);
    const Layout layout = choose_layout(product, boxes, target, wishes);
    const auto feed = tma_ ? tma_feed(product, options.hint)
                           : async_feed(product, wishes.producer_warps, options.columns);
    Candidate candidate = build_kernel(product, target, boxes, layout, *feed, options);

    const Tiling& t = layout.tiling;
    candidate.layout.insert({{"element_bytes", product.element_bytes()},
                             {"box_rows", boxes.rows},

                             {"residents", t.residents},
                             // The rest is for whoever reads the launch data.
                             {"row_warps", t.row_warps},
                             {"teams", t.teams},
                             {"strips", t.strips},
                             {"panels", t.panels},
                             {"groups", t.groups},
                             {"passes", t.passes},
                             {"unroll", t.unroll},
                             {"stages", t.stages},
                             {"slabs", t.slabs},
                             {"value_bytes", t.value_bytes},
                             {"streamed", t.streamed ? 1 : 0}});
    return candidate;
  }

  Binding bind(const Target& target, const Parameters& layout,
               const Operands& operands) const override {
    const std::int64_t tiles = ceil_div(operands.arrays.back().columns, layout.at("block_columns"));
    const std::int64_t blocks = std::min(tiles, target.processors * layout.at("residents"));
    KernelCall call{.config = launch_config(target, layout, blocks),
                    .arguments = matmul::frame_arguments(operands)};
    if (!tma_) return {{std::move(call)}};

    const auto b = std::span(operands.arrays).first(operands.arrays.size() - 1);
    const auto maps = tensor_maps(b, static_cast<int>(layout.at("element_bytes")),
                                  static_cast<int>(layout.at("box_rows")));
    call.arguments.insert(call.arguments.end(), maps.begin(), maps.end());
    call.arguments.push_back({Argument::Kind::workspace});
    return {{std::move(call)}, sizeof(std::uint32_t)};
  }

 private:
  bool tma_;
};

}  // namespace

std::unique_ptr<Generator> fed_by_async_copies() { return std::make_unique<PanelGenerator>(false); }
std::unique_ptr<Generator> fed_by_tma() { return std::make_unique<PanelGenerator>(true); }

}  // namespace kiln::ptx::panel
