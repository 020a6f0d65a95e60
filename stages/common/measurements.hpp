// A probe stage's artifact has the columns measurements/{quantity, t, sigma, value, stderr, status,
// note}, whatever the stage keeps under raw/, and the attributes `passes` and, if its rows share
// one, the timestep `t`.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "pipeline/stage/context.hpp"
#include "stages/common/arrays.hpp"
#include "stages/lib/numerics/estimate.hpp"
#include "stages/lib/process/noise_level.hpp"

namespace dgprobe {

std::string_view name_of(Status status);

struct Measurements {
  struct Row {
    Row(std::string name, Estimate value, std::optional<NoiseLevel> at = std::nullopt)
        : quantity(std::move(name)), estimate(std::move(value)), level(at) {}

    std::string quantity;
    Estimate estimate;
    /// Once it has been stored, only its time and its σ/a are known.
    std::optional<NoiseLevel> level;
  };

  /// That of every row, if they share one.
  std::optional<NoiseLevel> level;
  std::vector<Row> rows;
  int64_t passes = 0;  ///< What the estimates cost, for comparing estimators.

  static Measurements read(const pipeline::InputItem& item);

  /// Throws if there is no such quantity.
  const Estimate& operator[](std::string_view quantity) const;
  /// Throws unless there is a `level`, and `other` has the same.
  [[nodiscard]] NoiseLevel level_shared_with(const Measurements& other) const;
  [[nodiscard]] int64_t timestep() const { return level_shared_with(*this).index; }
};

/// From the artifact of a `spectrum` node. Throws unless that read J whole.
Tensor read_singular_values(const ArtifactReader& spectrum);

/// As integers if all are whole, and then with −1 in place of NaN.
void write_times(ArtifactWriter& artifact, const std::string& path,
                 const std::vector<double>& times);

/// A value that is not finite is written as NaN and unresolved. A row without a level has a NaN
/// σ/a.
void write_columns(ArtifactWriter& artifact, const std::vector<Measurements::Row>& rows);

/// Starts the node's output with these rows, and returns it for the raw data. If `level` is given,
/// it is that of every row. A task of a batch says which passes were its own.
ArtifactWriter& write_measurements(pipeline::Context& context, std::optional<NoiseLevel> level,
                                   std::vector<Measurements::Row> rows,
                                   std::optional<int64_t> own_passes = std::nullopt);

}  // namespace dgprobe
