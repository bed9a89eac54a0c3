#include "ops/matmul/cluster.hpp"

#include <algorithm>
#include <cstdint>
#include <numeric>

namespace kiln::matmul {
namespace {

class Clusterer {
 public:
  explicit Clusterer(const Product& product)
      : product_(product),
        users_(product.columns()),
        free_(product.rows()),
        placed_(product.rows()) {
    std::iota(free_.begin(), free_.end(), 0);
    for (const int row : free_) {
      for (const int column : product.columns_of(row)) users_[column].push_back(row);
    }
  }

  bool done() const { return free_.empty(); }

  std::vector<int> next_group(int size, const GroupCost& cost) {
    in_union_.assign(product_.columns(), 0);
    union_size_ = 0;
    price_.resize(product_.rows());
    for (const int row : free_) price_[row] = new_column * std::ssize(product_.columns_of(row));

    std::vector<int> rows;
    std::size_t best_count = 0;
    double best_cost = 0;
    while (std::ssize(rows) < size && !done()) {
      // The longest row seeds a group, since shorter ones may then join it for nothing.
      const auto price = [&](int row) { return rows.empty() ? -price_[row] : price_[row]; };
      const auto cheapest = std::ranges::min_element(free_, {}, price);
      add(rows.emplace_back(*cheapest));
      free_.erase(cheapest);

      const double each = cost ? cost(union_size_) / static_cast<double>(rows.size()) : 0;
      if (best_count == 0 || each <= best_cost) {
        best_count = rows.size();
        best_cost = each;
      }
    }
    for (; rows.size() > best_count; rows.pop_back()) {
      free_.insert(std::ranges::lower_bound(free_, rows.back()), rows.back());
    }
    retire(rows);
    return rows;
  }

 private:
  // A row's price is first the columns that it would add. Ties go to the row whose other columns
  // the group uses least, which grows cubes rather than lines on a tensor-product element.
  static constexpr std::int64_t new_column = std::int64_t{1} << 32;

  void add(int row) {
    for (const int column : product_.columns_of(row)) {
      const bool is_new = std::exchange(in_union_[column], 1) == 0;
      union_size_ += is_new ? 1 : 0;
      const std::int64_t change = is_new ? 1 - new_column : 1;
      for (const int user : users_[column]) price_[user] += change;
    }
  }

  /// Rows that are placed need no price any more, which halves the work of `add`.
  void retire(const std::vector<int>& rows) {
    for (const int row : rows) placed_[row] = 1;
    for (int column = 0; column < std::ssize(users_); ++column) {
      if (in_union_[column] != 0)
        std::erase_if(users_[column], [&](int user) { return placed_[user] != 0; });
    }
  }

  const Product& product_;
  std::vector<std::vector<int>> users_;  // The rows that use each column.
  std::vector<int> free_;                // Ascending.
  std::vector<char> placed_;
  std::vector<std::int64_t> price_;
  std::vector<char> in_union_;
  int union_size_ = 0;
};

/// A nearly dense operator has nothing to gain, and clustering one takes about nonzeros^2 / k
/// steps.
bool worth_clustering(const Product& product) {
  const double nonzeros = product.nonzeros();
  const double columns = product.columns();
  return nonzeros < 0.75 * product.rows() * columns && nonzeros * nonzeros < 2e8 * columns;
}

}  // namespace

std::vector<Group> cluster(const Product& product, int size, const GroupCost& cost) {
  std::vector<Group> groups;
  if (worth_clustering(product)) {
    for (Clusterer clusterer(product); !clusterer.done();) {
      groups.push_back({clusterer.next_group(size, cost)});
    }
  } else {
    for (int row = 0; row < product.rows(); ++row) {
      if (row % size == 0) groups.emplace_back();
      groups.back().rows.push_back(row);
    }
  }
  for (Group& group : groups) group.columns = product.columns_used_by(group.rows);
  return groups;
}

std::vector<Group> cluster_runs(const Product& product, int run, int size, const GroupCost& cost) {
  const auto rows_of = [&](int number) {
    std::vector<int> rows(std::min(run, product.rows() - number * run));
    std::iota(rows.begin(), rows.end(), number * run);
    return rows;
  };
  Product runs;  // Only its pattern.
  runs.term_columns = product.term_columns;
  for (int number = 0; number * run < product.rows(); ++number) {
    std::ranges::copy(product.columns_used_by(rows_of(number)),
                      std::back_inserter(runs.entry_columns));
    runs.row_starts.push_back(static_cast<std::int32_t>(runs.entry_columns.size()));
  }
  std::vector<Group> groups = cluster(runs, size / run, cost);
  for (Group& group : groups) {
    std::ranges::sort(group.rows);
    for (const int number : std::exchange(group.rows, {}))
      std::ranges::copy(rows_of(number), std::back_inserter(group.rows));
  }
  return groups;
}

}  // namespace kiln::matmul
