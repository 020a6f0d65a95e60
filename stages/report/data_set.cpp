#include "stages/report/data_set.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "stages/lib/numerics/histogram.hpp"
#include "stages/lib/numerics/order_statistics.hpp"
#include "stages/lib/numerics/statistics.hpp"
#include "stages/report/surprise.hpp"

namespace dgprobe {
namespace {

/// Comparing a group with the rest takes a sort of them all.
constexpr size_t kMostGroupsCompared = 100;
constexpr size_t kMostRowsPrinted = 24;
constexpr size_t kNamed = 3;

/// Empty unless nine in ten of the points have one.
std::vector<ReportRow> measurements(Selection all, size_t points) {
  std::erase_if(all.rows, [](const ReportRow& row) { return row.estimate.status != Status::ok; });
  if (10 * all.rows.size() < 9 * points) return {};
  std::ranges::stable_sort(all.rows, {}, [](const ReportRow& row) { return row.estimate.value; });
  return std::move(all.rows);
}

/// `lid` if the points have one, and otherwise an estimate at one noise level. The finest of a
/// whole curve ranks images as their compressed sizes do. Of a few chosen levels, the middle one
/// crowds the points together least.
Score dimension_of(const RowTable& table, size_t points) {
  constexpr size_t kWholeCurve = 8;
  Score score{.quantity = "lid",
              .name = "lid",
              .extremes = {"simplest", "most complex"},
              .rows = measurements(table.of("lid"), points)};
  for (const char* quantity : {"lid_trace", "lid_count", "lid_yeats", "lid_flipd"}) {
    std::vector<double> times = table.times(quantity);
    if (!times.empty() && times.size() < kWholeCurve)
      std::ranges::rotate(times, times.begin() + ((std::ssize(times) - 1) / 2));
    for (const double t : times) {
      if (!score.rows.empty()) return score;
      score.quantity = quantity;
      score.rows = measurements(table.of(quantity, t), points);
      if (!score.rows.empty())
        score.name = fmt::format("{} at σ = {:.2g}", quantity, score.rows.front().sigma);
    }
  }
  return score;
}

bool is_only_noise(const Score& score) {
  const auto count = static_cast<double>(score.rows.size());
  double variance = 0;
  for (const ReportRow& row : score.rows)
    variance += std::pow(row.estimate.standard_error, 2) / count;
  return count * std::pow(sample_mean(score.values()).standard_error, 2) < 1.5 * variance;
}

std::string bars_of(const std::vector<double>& values) {
  constexpr double kLongest = 40;
  const Histogram histogram(values, std::min<int64_t>(10, std::ssize(values) / 2));
  const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(histogram.width / 2))));
  TextTable table;
  for (const auto& [i, count] : std::views::enumerate(histogram.counts)) {
    const auto length = std::ceil(kLongest * count / std::ranges::max(histogram.counts));
    table.push_back(
        {"",
         fmt::format("from {:.{}f}", histogram.start + (static_cast<double>(i) * histogram.width),
                     decimals),
         fmt::format("{:.0f}", count), std::string(static_cast<size_t>(length), '#')});
  }
  return to_columns(table);
}

}  // namespace

std::vector<ReportRow> Score::end(bool largest, size_t most) const {
  if (rows.front().estimate.value == rows.back().estimate.value ||
      extremes.at(largest ? 1 : 0).empty())
    return {};
  const auto few = std::views::take(std::min(most, rows.size() / 2));
  if (largest) return {std::from_range, rows | std::views::reverse | few};
  return {std::from_range, rows | few};
}

DataSet::DataSet(const Context& context, const RowTable& table) : points_(table.points()) {
  // Medians over other axes than t would mix different settings.
  if (points_ < kManyPoints || !table.has_one_grid()) return;
  scores_.push_back(dimension_of(table, points_));
  for (const auto& [quantity, largest] :
       {std::pair{"surprise", "most surprising"}, {"unusual", "most unusual"}}) {
    scores_.push_back({.quantity = quantity,
                       .name = quantity,
                       .extremes = {"", largest},
                       .rows = measurements(table.of(quantity, std::nullopt), points_)});
  }
  std::erase_if(scores_, [](const Score& score) { return score.rows.size() < kManyPoints; });

  std::map<std::string, size_t> numbers;
  context.for_each_input("points", [&](const pipeline::InputItem& item) {
    const ArtifactReader point = item.open();
    const std::string group =
        point.has_attribute("group") ? point.attribute<std::string>("group") : "(no group)";
    const auto [entry, fresh] = numbers.try_emplace(group, groups_.size());
    if (fresh) groups_.push_back(group);
    group_of_[item.label] = entry->second;
  });
  if (groups_.size() < 2 || scores_.empty()) groups_.clear();
}

std::vector<Selection> DataSet::split(const std::vector<ReportRow>& rows) const {
  std::vector<Selection> parts(groups_.size());
  for (const ReportRow& row : rows) {
    if (const auto group = group_of_.find(row.point); group != group_of_.end())
      parts.at(group->second).rows.push_back(row);
  }
  return parts;
}

TextTable DataSet::group_table(bool exact) const {
  const auto text = exact ? exact_text : rounded_text;
  TextTable table{{"score", "group", "points", "lower_quartile", "median", "upper_quartile",
                   "auroc", "auroc_stderr"}};
  if (!exact) {
    for (std::string& name : table[0]) std::ranges::replace(name, '_', ' ');
  }
  for (const Score& score : scores_) {
    const std::vector parts(std::from_range,
                            split(score.rows) | std::views::transform(&Selection::values));
    for (const auto& [name, values] : std::views::zip(groups_, parts)) {
      std::vector<double> others;
      for (const std::vector<double>& part : parts) {
        if (&part != &values && parts.size() <= kMostGroupsCompared) others.append_range(part);
      }
      if (values.empty()) continue;
      const Estimate area = others.empty() ? Estimate() : auroc(values, others);
      table.push_back({score.name, name, std::to_string(values.size()),
                       text(quantile(values, 0.25)), text(median(values)),
                       text(quantile(values, 0.75)), text(area.value), text(area.standard_error)});
    }
  }
  return table;
}

std::string DataSet::sentence(const Score& score) const {
  const std::vector<double> values = score.values();
  std::string text =
      fmt::format("Over {} points, {} has the median {}, and the middle half lie from {} to {}.",
                  values.size() == points_ ? fmt::to_string(points_)
                                           : fmt::format("{} of the {}", values.size(), points_),
                  score.name, rounded_text(median(values)), rounded_text(quantile(values, 0.25)),
                  rounded_text(quantile(values, 0.75)));
  if (is_only_noise(score)) text += " Their sampling errors alone would spread them about as much.";
  if (score.quantity != "surprise") return text;
  const auto unlike = std::ranges::count_if(score.rows, is_unlike, &ReportRow::estimate);
  return text + fmt::format(" {} of them {} unlike the model's data.",
                            unlike == 0 ? "None" : fmt::to_string(unlike),
                            unlike > 1 ? "are" : "is");
}

std::string DataSet::in_words() const {
  std::string text;
  for (const Score& score : scores_) {
    text += sentence(score) + '\n';
    if (&score == &scores_.front() && !score.end(/*largest=*/true, 1).empty())
      text += bars_of(score.values());
    for (const bool largest : {false, true}) {
      std::vector<std::string> names;
      for (const ReportRow& row : score.end(largest, kNamed))
        names.push_back(fmt::format("{} ({})", row.point, rounded_text(row.estimate.value)));
      if (!names.empty())
        text += pipeline::printable(to_paragraph(fmt::format(
            "The {}: {}.", score.extremes.at(largest ? 1 : 0), fmt::join(names, ", "))));
    }
  }
  if (groups_.empty()) return text;
  TextTable table = group_table(/*exact=*/false);
  const bool is_cut = table.size() > 1 + kMostRowsPrinted;
  if (is_cut) table.resize(1 + kMostRowsPrinted);
  return text + to_columns(table) +
         fmt::format(
             "auroc is the chance that a point of the group scores above one of the others.{}\n",
             is_cut ? " groups.csv has the other groups." : "");
}

}  // namespace dgprobe
