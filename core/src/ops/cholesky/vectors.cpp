#include "ops/cholesky/vectors.hpp"

#include <algorithm>
#include <vector>

namespace kiln::cholesky {

void for_elements(const Pointer& row, int lanes, int first, int end,
                  const std::function<void(int, const Value&)>& use) {
  for (int start = first / lanes * lanes; start < end && first < end; start += lanes) {
    const Value loaded = (row + start).load(lanes);
    for (int i = std::max(start, first); i < std::min(start + lanes, end); ++i)
      use(i, loaded.lane(i - start));
  }
}

void store_elements(Builder& builder, const Pointer& row, int lanes,
                    std::span<const Value> values) {
  std::vector<Value> whole(values.begin(), values.end());
  while (whole.size() % lanes != 0) whole.push_back(builder.constant(row.element(), 0));
  for (int start = 0; start < std::ssize(whole); start += lanes)
    (row + start).store(pack(std::span(whole).subspan(start, lanes)));
}

}  // namespace kiln::cholesky
