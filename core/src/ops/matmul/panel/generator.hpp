#pragma once

#include <functional>
#include <memory>

#include "ops/matmul/panel/feed.hpp"

namespace kiln::matmul::panel {

/// Reads the parameters that are the feed's own.
using MakeFeed = std::function<std::unique_ptr<Feed>(ParameterReader& reader)>;
/// The arguments for the parameters that the feed declares, given each B.
using FeedArguments =
    std::function<std::vector<Argument>(const Parameters& layout, std::span<const Array> b)>;

/// The panel kernel, with a feed.
std::unique_ptr<Generator> generator(MakeFeed make_feed, FeedArguments arguments = {});

}  // namespace kiln::matmul::panel
