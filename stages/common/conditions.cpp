#include "stages/common/conditions.hpp"

#include <fmt/format.h>

#include <ranges>
#include <set>

#include "stages/lib/formats/npz.hpp"
#include "stages/lib/formats/safetensors.hpp"
#include "stages/lib/formats/state_dict.hpp"

namespace dgprobe {
namespace {

NamedTensors read_named_arrays(const std::filesystem::path& path) {
  if (path.extension() == ".safetensors") return read_safetensors(path, true);
  const bool is_npz = path.extension() == ".npz";
  if (!is_npz && path.extension() != ".pt")
    throw InputError(path.string() + " must be a .safetensors, .npz or .pt file of named tensors");
  NamedTensors arrays;
  const ArrayShapes shapes = is_npz ? npz_arrays(path) : torch_arrays(path);
  for (const std::string& name : std::views::keys(shapes))
    arrays[name] = is_npz ? read_npz(path, name) : read_torch_array(path, name);
  return arrays;
}

}  // namespace

Conditions::Conditions(const Context& context, const std::vector<ConditionInput>& inputs)
    : inputs_(inputs) {
  if (context.files("conditions").empty()) return;
  const std::filesystem::path path = context.path("conditions");
  const NamedTensors arrays = read_named_arrays(path);
  if (arrays.empty()) throw InputError(path.string() + " holds no arrays of numbers");
  for (const auto& [key, values] : arrays) {
    const size_t slash = key.rfind('/');
    const auto [name, rows] = match_condition(inputs, key.substr(slash + 1), values);
    if (slash == std::string::npos) {
      rows_[name] = rows;
    } else if (rows.size(0) == 1) {
      named_[key.substr(0, slash)][name] = rows[0];
    } else {
      throw InputError(
          fmt::format("the condition {:?} is for one point, but has {} rows", key, rows.size(0)));
    }
  }
}

std::vector<Condition> Conditions::of(const std::vector<std::string>& labels,
                                      const Condition& usual,
                                      const pipeline::LeftOut& left_out) const {
  const int64_t points = std::ssize(labels);
  for (const auto& [name, rows] : rows_) {
    if (rows.size(0) == 1 || rows.size(0) == points) continue;
    throw InputError(fmt::format("the condition {:?} has {} rows, but there are {} points", name,
                                 rows.size(0), points));
  }
  const std::set known(labels.begin(), labels.end());
  for (const std::string& label : std::views::keys(named_)) {
    if (!known.contains(label) && !left_out.contains(label))
      throw InputError(
          fmt::format("there is a condition for {:?}, but no point has that name", label));
  }
  std::vector<Condition> conditions;
  for (const std::string& label : labels) {
    conditions.push_back(at(std::ssize(conditions), label));
    try {
      require_condition(inputs_, merged(conditions.back(), usual));
    } catch (const MissingCondition& error) {
      throw InputError(fmt::format("{}, which {:?} lacks", error.what(), label));
    }
  }
  return conditions;
}

Condition Conditions::at(int64_t row, const std::string& label) const {
  Condition condition = named_.contains(label) ? named_.at(label) : Condition();
  for (const auto& [name, rows] : rows_) condition.emplace(name, rows[row % rows.size(0)]);
  return condition;
}

}  // namespace dgprobe
