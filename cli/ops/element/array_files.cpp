#include "ops/element/array_files.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <span>

#include "fail.hpp"
#include "matrix_files/matrix_file.hpp"
#include "ops/element/graph.hpp"

namespace kiln::cli::element {
namespace {

using kiln::element::entries_of;
using Shape = std::span<const std::int64_t>;

/// Reads an array with the axes `known` and one more, of any length, which comes first or last. It
/// becomes a matrix, with that axis as one of its two.
HostMatrix<double> read_shaped(const std::string& file, const std::string& role, Shape known,
                               bool is_free_first) {
  HostArray<double> matrix = read_array(file);
  const std::int64_t entries = entries_of(known);
  if (matrix.shape) {
    const Shape shape = *matrix.shape;
    if (shape.size() != known.size() + 1 ||
        !std::ranges::equal(shape.subspan(is_free_first ? 1 : 0, known.size()), known)) {
      std::vector<std::string> wanted;
      for (const std::int64_t extent : known) wanted.push_back(std::to_string(extent));
      wanted.emplace(is_free_first ? wanted.begin() : wanted.end(),
                     is_free_first ? "elements" : "size");
      reject("{} has the shape ({}), but {} must have ({})", file, fmt::join(shape, ", "), role,
             fmt::join(wanted, ", "));
    }
  } else {
    const bool is_vector = entries == 1 && std::min(matrix.rows, matrix.columns) == 1;
    if (!is_vector && (is_free_first ? matrix.columns : matrix.rows) != entries) {
      reject("{} is {} x {}, but {} must have a row for each {}", file, matrix.rows, matrix.columns,
             role,
             is_free_first ? fmt::format("element, of {} values", entries)
                           : fmt::format("component, and it has {}", entries));
    }
  }
  const std::int64_t length = std::ssize(matrix.values) / entries;
  return {is_free_first ? length : entries, is_free_first ? entries : length,
          std::move(matrix.values)};
}

std::int64_t points_of(const Port& port) {
  if (port.shape.empty())
    reject("{} has no axis of points, so it cannot have an index", port.title());
  return port.shape.back();
}

std::vector<std::int32_t> read_index(const std::string& file, const Port& port) {
  const std::int64_t points = points_of(port);
  const HostMatrix<double> matrix =
      read_shaped(file, "the index of " + port.title(), std::span(&points, 1), true);
  std::vector<std::int32_t> index;
  index.reserve(matrix.values.size());
  for (const double value : matrix.values) {
    if (std::isinf(value) || value != std::trunc(value) || value >= Restriction::max_entries) {
      reject("{}: the index of point {} of element {} is {}, but must be a whole number below {}",
             file, index.size() % points, index.size() / points, value, Restriction::max_entries);
    }
    index.push_back(static_cast<std::int32_t>(std::max(value, -1.0)));
  }
  return index;
}

}  // namespace

HostMatrix<double> read_elements(const std::string& file, const Port& port) {
  return read_shaped(file, port.title(), port.shape, true);
}

HostMatrix<double> read_vectors(const std::string& file, const Port& port) {
  points_of(port);  // For its check.
  return read_shaped(file, "the restricted " + port.title(),
                     Shape(port.shape).first(port.shape.size() - 1), false);
}

Restriction IndexFiles::restriction(const std::string& file, const Port& port,
                                    std::optional<std::int64_t> size) {
  const std::int64_t points = points_of(port);
  const auto make = [&](std::span<const std::int32_t> index) {
    if (!size) size = index.empty() ? 0 : std::ranges::max(index) + 1;
    return blaming(file, [&] { return Restriction(index, points, *size, sums_); });
  };
  const auto earlier = known_.find(file);
  if (earlier == known_.end() || earlier->second.points() != points)
    return known_.insert_or_assign(file, make(read_index(file, port))).first->second;
  const Restriction& known = earlier->second;
  return size.value_or(known.size()) == known.size() ? known : make(known.index());
}

}  // namespace kiln::cli::element
