// A probe stage's artifact has an optional `t` attribute, the columns measurements/{quantity,
// value, stderr, status}, and whatever the stage keeps under raw/.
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
  /// A quantity's name, and its value.
  using Row = std::pair<std::string, Estimate>;

  std::optional<int64_t> t;
  std::vector<Row> rows;

  static Measurements read(const pipeline::InputItem& item);
  void write(ArtifactWriter& artifact) const;

  /// Throws if there is no such quantity.
  const Estimate& operator[](std::string_view quantity) const;
  /// Throws unless there is a `t`, and `other` has the same.
  [[nodiscard]] int64_t timestep_shared_with(const Measurements& other) const;
  [[nodiscard]] int64_t timestep() const { return timestep_shared_with(*this); }
};

/// Starts the node's output with these rows, and returns it for the raw data.
inline ArtifactWriter& write_measurements(pipeline::Context& context, std::optional<int64_t> t,
                                          std::vector<Measurements::Row> rows) {
  ArtifactWriter& artifact = context.output();
  Measurements{.t = t, .rows = std::move(rows)}.write(artifact);
  return artifact;
}

}  // namespace dgprobe
