#include "stages/report/data_notes.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "stages/common/data_artifact.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

constexpr size_t kMostNamed = 6;

std::string counted(int64_t count, const std::string& thing) {
  return fmt::format("{} {}{}", fmt::group_digits(count), thing, count == 1 ? "" : "s");
}

/// The first few, in brackets.
std::string listed(const std::vector<std::string>& names) {
  if (names.empty()) return "";
  return fmt::format(" ({}{})", fmt::join(names | std::views::take(kMostNamed), ", "),
                     names.size() > kMostNamed ? ", …" : "");
}

/// Those that are constant, or that repeat another.
std::string idle_columns(const Coordinates& coordinates, const std::vector<std::string>& names) {
  std::vector<std::string> idle;
  for (const auto& [i, spread] : std::views::enumerate(to_vector(coordinates.spread))) {
    if (spread == 0) idle.push_back(names.empty() ? std::to_string(i + 1) : names.at(i));
  }
  if (idle.empty()) return "";
  return counted(std::ssize(idle), "constant or repeated column") + listed(idle);
}

}  // namespace

std::vector<std::string> data_notes(const Context& context) {
  const ArtifactReader data = context.input("data").open();
  const TrainingSet set = read_training_set(data);
  const RowConfig config = read_row_config(context.input("model").open());
  const std::vector<int64_t>& shape = config.row_shape;
  const bool are_images = shape.size() > 1;

  std::vector<std::string> notes{
      are_images ? fmt::format("The data has {} of {}×{} pixels.",
                               counted(set.codes.size(0), "image"), shape[2], shape[1])
                 : fmt::format("The data has {} of {}{}.", counted(set.codes.size(0), "row"),
                               counted(shape[0], "column"), listed(config.columns))};
  const auto inputs = data.read<std::string>("notes/input");
  if (!inputs.empty()) {
    notes.push_back(fmt::format(
        "{} was {}.{}", inputs[0], data.read<std::string>("notes/note")[0],
        inputs.size() > 1 ? fmt::format(" {} more files have notes.", inputs.size() - 1) : ""));
  }
  std::vector<std::string> unused{
      are_images ? "" : idle_columns(set.coordinates, config.columns),
      set.repeats > 0 && !are_images ? counted(set.repeats, "repeated row") : "",
      set.outliers > 0 ? counted(set.outliers, "outlying row") : ""};
  std::erase(unused, "");
  if (!unused.empty()) notes.push_back(fmt::format("Left out: {}.", fmt::join(unused, "; ")));
  if (set.coordinates.is_cut()) {
    notes.push_back(
        fmt::format("Only the data's first {} principal axes are used.", set.coordinates.axes()));
  }
  const LevelLoss loss = config.mean_loss();
  notes.push_back(fmt::format(
      "After {}, the network's loss is {} on rows that were held out of its training, and {} on "
      "the others.{}",
      counted(config.steps, "step"), rounded_text(loss.held_out), rounded_text(loss.training),
      std::ranges::any_of(config.losses, &LevelLoss::is_memorised)
          ? " So it has partly memorised them, and more rows would help."
          : ""));
  return notes;
}

}  // namespace dgprobe
