#include "ops/matmul/panel/generator.hpp"

#include <algorithm>
#include <bit>

#include "fail.hpp"
#include "numeric.hpp"
#include "ops/matmul/panel/kernel.hpp"
#include "ops/matmul/panel/model.hpp"

namespace kiln::matmul::panel {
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

/// A store that covers only a part of a sector is several times slower than one that fills it. A
/// tile of a long C would leave no room for B.
bool is_worth_staging(const Product& product, const Target& target) {
  return product.rows() * product.element_bytes() % sector_bytes != 0 &&
         product.rows() * Geometry(target).strip_bytes() <= target.max_shared_bytes / 3;
}

class PanelGenerator final : public Generator {
 public:
  PanelGenerator(MakeFeed make_feed, FeedArguments arguments)
      : make_feed_(std::move(make_feed)), arguments_(std::move(arguments)) {}

  Candidate generate(const Problem& problem, const Target& target,
                     const Parameters& parameters) const override {
    const Product product = to_product(problem);
    ParameterReader reader(parameters);
    Wishes wishes = read_wishes(reader);
    const Cache hint = reader.flag("streaming", false) ? Cache::streaming : Cache::normal;
    const std::optional<int> staged = reader.find("staged", 0, 1);
    const std::unique_ptr<Feed> feed = make_feed_(reader);
    reader.finish();
    feed->amend(wishes, product);
    if (!std::has_single_bit(static_cast<unsigned>(wishes.value_bytes.value_or(8)))) {
      reject_parameter("value_bytes", *wishes.value_bytes, "must be 2, 4 or 8");
    }
    if (product.nonzeros() == 0) refuse("the operator is zero");
    wishes.stages_c = product.layout.c == Kind::packed &&
                      (staged ? staged == 1 : is_worth_staging(product, target));

    Layout layout = choose_layout(product, feed->cover(product), target, wishes);
    fit_to_operands(layout, product, feed->is_aligned());
    Candidate candidate = build_kernel(product, target, layout, *feed, wishes.producer_warps, hint);

    const Tiling& t = layout.tiling;
    candidate.layout.insert({{"box_rows", layout.boxes.rows},
                             {"pitch", layout.pitch},
                             {"flat", layout.is_flat ? 1 : 0},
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
    Binding binding = bind_persistent(target, layout, operands);
    if (arguments_) {
      const auto b = std::span(operands.arrays).first(operands.arrays.size() - 1);
      std::ranges::move(arguments_(layout, b), std::back_inserter(binding.calls[0].arguments));
    }
    return binding;
  }

 private:
  MakeFeed make_feed_;
  FeedArguments arguments_;
};

}  // namespace

std::unique_ptr<Generator> generator(MakeFeed make_feed, FeedArguments arguments) {
  return std::make_unique<PanelGenerator>(std::move(make_feed), std::move(arguments));
}

}  // namespace kiln::matmul::panel
