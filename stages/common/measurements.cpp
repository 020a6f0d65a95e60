#include "stages/common/measurements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "pipeline/core/error.hpp"
#include "stages/lib/network/passes.hpp"

namespace dgprobe {
namespace {

/// In the order of `Status`.
constexpr std::array<std::string_view, 5> kStatuses{"ok", "lower_bound", "upper_bound",
                                                    "unresolved", "failed"};

}  // namespace

std::string_view name_of(Status status) { return kStatuses.at(static_cast<size_t>(status)); }

Measurements Measurements::read(const pipeline::InputItem& item) {
  const ArtifactReader artifact = item.open();
  Measurements result;
  const auto quantities = artifact.read<std::string>("measurements/quantity");
  const auto values = artifact.read<double>("measurements/value");
  const auto errors = artifact.read<double>("measurements/stderr");
  const auto statuses = artifact.read<std::string>("measurements/status");
  const auto notes = artifact.read<std::string>("measurements/note");
  const auto times = artifact.read<double>("measurements/t");
  const auto ratios = artifact.read<double>("measurements/sigma");
  result.rows.reserve(quantities.size());
  for (size_t i = 0; i < quantities.size(); ++i) {
    const auto status =
        static_cast<Status>(std::ranges::find(kStatuses, statuses[i]) - kStatuses.begin());
    result.rows.emplace_back(
        quantities[i],
        Estimate{
            .value = values[i], .standard_error = errors[i], .status = status, .note = notes[i]},
        std::isnan(ratios[i]) ? std::nullopt
                              : std::optional(NoiseLevel{.t = times[i], .sigma = ratios[i]}));
  }
  if (artifact.has_attribute("t")) {
    result.level = result.rows.at(0).level.value_or(NoiseLevel());
    result.level->index = artifact.attribute<int64_t>("t");
  }
  result.passes = artifact.attribute<int64_t>("passes");
  return result;
}

Tensor read_singular_values(const ArtifactReader& spectrum) {
  if (!spectrum.has("raw/singular_values"))
    throw pipeline::InputError(
        "it needs all of J's singular values; raise the spectrum's `exact_up_to`");
  return read_tensor(spectrum, "raw/singular_values", at::kDouble);
}

void write_times(ArtifactWriter& artifact, const std::string& path,
                 const std::vector<double>& times) {
  std::vector<int64_t> whole;
  whole.reserve(times.size());
  for (const double t : times) {
    if (!std::isnan(t) && t != std::abs(std::round(t))) {
      artifact.write(path, times);
      return;
    }
    whole.push_back(std::isnan(t) ? -1 : std::llround(t));
  }
  artifact.write(path, whole);
}

void write_columns(ArtifactWriter& artifact, const std::vector<Measurements::Row>& rows) {
  std::vector<std::string> quantities;
  std::vector<double> times;
  std::vector<double> ratios;
  std::vector<double> values;
  std::vector<double> errors;
  std::vector<std::string> statuses;
  std::vector<std::string> notes;
  for (const Measurements::Row& row : rows) {
    const bool explained =
        std::isnan(row.estimate.value) && row.estimate.status >= Status::unresolved;
    const Estimate estimate = explained || std::isfinite(row.estimate.value)
                                  ? row.estimate
                                  : unresolved("it has no finite value");
    quantities.push_back(row.quantity);
    times.push_back(row.level ? row.level->t : kNone);
    ratios.push_back(row.level ? row.level->ratio() : kNone);
    values.push_back(estimate.value);
    errors.push_back(estimate.standard_error);
    statuses.emplace_back(name_of(estimate.status));
    notes.push_back(estimate.note);
  }
  artifact.write("measurements/quantity", quantities);
  write_times(artifact, "measurements/t", times);
  artifact.write("measurements/sigma", ratios);
  artifact.write("measurements/value", values);
  artifact.write("measurements/stderr", errors);
  artifact.write("measurements/status", statuses);
  artifact.write("measurements/note", notes);
}

ArtifactWriter& write_measurements(pipeline::Context& context, std::optional<NoiseLevel> level,
                                   std::vector<Measurements::Row> rows,
                                   std::optional<int64_t> own_passes) {
  ArtifactWriter& artifact = context.output();
  if (level) {
    artifact.set_attribute("t", level->index);
    for (Measurements::Row& row : rows) row.level = level;
  }
  artifact.set_attribute("passes", own_passes.value_or(passes().total()));
  write_columns(artifact, rows);
  return artifact;
}

const Estimate& Measurements::operator[](std::string_view quantity) const {
  const auto row = std::ranges::find(rows, quantity, &Row::quantity);
  if (row == rows.end()) throw std::runtime_error(fmt::format("the input has no '{}'", quantity));
  return row->estimate;
}

NoiseLevel Measurements::level_shared_with(const Measurements& other) const {
  if (!level || !other.level || level->index != other.level->index)
    throw pipeline::InputError("the node's inputs must be for one timestep");
  return *level;
}

}  // namespace dgprobe
