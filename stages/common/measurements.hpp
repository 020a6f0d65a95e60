// A probe stage's artifact has the columns measurements/{quantity, t, value, stderr, status, note},
// whatever the stage keeps under raw/, and the attributes `passes` and, if its rows share one, `t`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/stage/context.hpp"
#include "stages/common/arrays.hpp"
#include "stages/lib/numerics/estimate.hpp"

namespace dgprobe {

std::string_view name_of(Status status);

struct Measurements {
  struct Row {
    Row(std::string name, Estimate value, std::optional<int64_t> timestep = std::nullopt)
        : quantity(std::move(name)), estimate(std::move(value)), t(timestep) {}

    std::string quantity;
    Estimate estimate;
    std::optional<int64_t> t;
  };

  std::optional<int64_t> t;
  std::vector<Row> rows;
  int64_t passes = 0;  ///< What the estimates cost, for comparing estimators.

  static Measurements read(const pipeline::InputItem& item);

  /// Throws if there is no such quantity.
  const Estimate& operator[](std::string_view quantity) const;
  /// Throws unless there is a `t`, and `other` has the same.
  [[nodiscard]] int64_t timestep_shared_with(const Measurements& other) const;
  [[nodiscard]] int64_t timestep() const { return timestep_shared_with(*this); }
};

/// From the artifact of a `spectrum` node. Throws unless that read J whole.
Tensor read_singular_values(const ArtifactReader& spectrum);

/// A value that is not finite is written as NaN and unresolved, and a missing t as −1.
void write_columns(ArtifactWriter& artifact, const std::vector<Measurements::Row>& rows);

/// Starts the node's output with these rows, and returns it for the raw data. If `t` is given, it
/// is that of every row.
ArtifactWriter& write_measurements(pipeline::Context& context, std::optional<int64_t> t,
                                   std::vector<Measurements::Row> rows);

}  // namespace dgprobe
