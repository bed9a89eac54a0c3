#pragma once

// A benchmark's results as a report sees them: of any operation, and from kiln or a peer.

#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace kiln::cli {

/// One case on one backend. Text that does not apply is empty.
struct Entry {
  std::string op;
  std::string name;
  std::string part_of;  ///< The fused sum of which a peer ran this as one pass.
  std::string dtype;
  std::optional<double> alpha;
  std::optional<double> beta;
  std::optional<double> n;
  std::optional<double> nnz;
  std::optional<double> nrhs;
  std::optional<double> width;  ///< A reduction's columns, or a Cholesky's order.

  std::string backend;
  std::string device;
  std::string status;
  std::string reason;
  std::string variant;
  std::optional<double> time_us;  ///< Present just when the status is "ok".
  std::optional<double> floor_us;
  std::optional<double> spread;

  bool is_absent() const { return status == "unavailable"; }
  std::string title() const { return part_of.empty() ? name : name + " in " + part_of; }

  /// What tells cases apart, but for `n`, which a case that never ran may lack.
  auto identity() const { return std::tie(op, dtype, name, part_of, alpha, beta, nrhs); }

  std::optional<double> score() const {
    return time_us && floor_us ? std::optional(*floor_us / *time_us) : std::nullopt;
  }
};

struct Run {
  std::string name;  ///< Of its file.
  std::string device;
  std::optional<double> copy_gb_s;
  std::vector<std::pair<std::string, std::string>> versions;
  std::vector<Entry> entries;
};

}  // namespace kiln::cli
