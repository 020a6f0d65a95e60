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
  if (artifact.has_attribute("t")) result.t = artifact.attribute<int64_t>("t");
  const auto quantities = artifact.read<std::string>("measurements/quantity");
  const auto values = artifact.read<double>("measurements/value");
  const auto errors = artifact.read<double>("measurements/stderr");
  const auto statuses = artifact.read<std::string>("measurements/status");
  const auto notes = artifact.read<std::string>("measurements/note");
  const auto timesteps = artifact.read<int64_t>("measurements/t");
  for (size_t i = 0; i < quantities.size(); ++i) {
    const auto status =
        static_cast<Status>(std::ranges::find(kStatuses, statuses[i]) - kStatuses.begin());
    result.rows.emplace_back(
        quantities[i],
        Estimate{
            .value = values[i], .standard_error = errors[i], .status = status, .note = notes[i]},
        timesteps[i] < 0 ? std::nullopt : std::optional(timesteps[i]));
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

void write_columns(ArtifactWriter& artifact, const std::vector<Measurements::Row>& rows) {
  std::vector<std::string> quantities;
  std::vector<int64_t> timesteps;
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
    timesteps.push_back(row.t.value_or(-1));
    values.push_back(estimate.value);
    errors.push_back(estimate.standard_error);
    statuses.emplace_back(name_of(estimate.status));
    notes.push_back(estimate.note);
  }
  artifact.write("measurements/quantity", quantities);
  artifact.write("measurements/t", timesteps);
  artifact.write("measurements/value", values);
  artifact.write("measurements/stderr", errors);
  artifact.write("measurements/status", statuses);
  artifact.write("measurements/note", notes);
}

ArtifactWriter& write_measurements(pipeline::Context& context, std::optional<int64_t> t,
                                   std::vector<Measurements::Row> rows) {
  ArtifactWriter& artifact = context.output();
  if (t) {
    artifact.set_attribute("t", *t);
    for (Measurements::Row& row : rows) row.t = t;
  }
  artifact.set_attribute("passes", passes().forward + passes().tangent + passes().adjoint);
  write_columns(artifact, rows);
  return artifact;
}

const Estimate& Measurements::operator[](std::string_view quantity) const {
  const auto row = std::ranges::find(rows, quantity, &Row::quantity);
  if (row == rows.end()) throw std::runtime_error(fmt::format("the input has no '{}'", quantity));
  return row->estimate;
}

int64_t Measurements::timestep_shared_with(const Measurements& other) const {
  if (!t || t != other.t) throw pipeline::InputError("the node's inputs must be for one timestep");
  return *t;
}

}  // namespace dgprobe
