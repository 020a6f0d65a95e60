#include "stages/common/measurements.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>

#include "pipeline/core/error.hpp"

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
  for (size_t i = 0; i < quantities.size(); ++i) {
    const auto status =
        static_cast<Status>(std::ranges::find(kStatuses, statuses[i]) - kStatuses.begin());
    result.rows.emplace_back(
        quantities[i], Estimate{.value = values[i], .standard_error = errors[i], .status = status});
  }
  return result;
}

void Measurements::write(ArtifactWriter& artifact) const {
  std::vector<std::string> quantities;
  std::vector<double> values;
  std::vector<double> errors;
  std::vector<std::string> statuses;
  for (const auto& [quantity, estimate] : rows) {
    const bool finite = std::isfinite(estimate.value);
    quantities.push_back(quantity);
    values.push_back(finite ? estimate.value : kNone);
    errors.push_back(finite ? estimate.standard_error : kNone);
    statuses.emplace_back(name_of(finite ? estimate.status : Status::unresolved));
  }
  if (t) artifact.set_attribute("t", *t);
  artifact.write("measurements/quantity", quantities);
  artifact.write("measurements/value", values);
  artifact.write("measurements/stderr", errors);
  artifact.write("measurements/status", statuses);
}

const Estimate& Measurements::operator[](std::string_view quantity) const {
  const auto row = std::ranges::find(rows, quantity, &Row::first);
  if (row == rows.end()) throw std::runtime_error(fmt::format("the input has no '{}'", quantity));
  return row->second;
}

int64_t Measurements::timestep_shared_with(const Measurements& other) const {
  if (!t || t != other.t) throw pipeline::InputError("the node's inputs must be for one timestep");
  return *t;
}

}  // namespace dgprobe
