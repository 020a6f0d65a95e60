#include "stages/report/probe_figures.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stages/lib/numerics/histogram.hpp"
#include "stages/lib/numerics/statistics.hpp"

namespace dgprobe {
namespace {

/// There are as many colours.
constexpr size_t kMostCompared = 6;
constexpr size_t kLongestName = 22;

/// One point's values with their intervals, or several points' medians with their middle half.
class Line {
 public:
  Line(std::string label, int style)
      : values_{.label = std::move(label), .style = style},
        band_{.mark = Mark::band, .style = style},
        errors_{.mark = Mark::errors, .style = style} {}

  void add(double x, const Selection& at) {
    std::vector<double> values = at.values();
    std::erase_if(values, [](double value) { return std::isnan(value); });
    if (values.empty()) return;
    const auto measured = std::ranges::count(
        at.rows, 1.0, [](const ReportRow& row) { return is_measured(row.estimate); });
    values_.rows.push_back(
        {x, median(values), 10 * measured >= 9 * std::ssize(at.rows) ? 1.0 : 0.0});
    if (at.rows.size() > 1) {
      band_.rows.push_back({x, quantile(values, 0.25), quantile(values, 0.75)});
    } else if (const double margin = kInterval * at.rows[0].estimate.standard_error; margin > 0) {
      errors_.rows.push_back(
          band_.rows.emplace_back(std::array{x, values[0] - margin, values[0] + margin}));
    }
  }

  void draw_in(Panel& panel) const {
    if (values_.rows.empty()) return;
    if (band_.rows.size() > 1) panel.series.push_back(band_);
    panel.series.push_back(errors_);
    panel.series.push_back(values_);
  }

 private:
  Series values_;
  Series band_;
  Series errors_;
};

/// The end of a name, as a legend has room for it.
std::string in_legend(const std::string& name) {
  size_t start = name.size() - std::min(name.size(), kLongestName);
  while (start < name.size() && (static_cast<unsigned char>(name[start]) & 0xc0U) == 0x80) ++start;
  return spaced(start == 0 ? name : "…" + name.substr(start));
}

class Curves {
 public:
  Curves(const RowTable& table, const DataSet& data) : table_(table), data_(data) {}

  /// Gives each group, or each of a few points, a line of its own.
  void compare() {
    if (!data_.groups().empty() && data_.groups().size() <= kMostCompared) names_ = data_.groups();
    if (data_.points() < 2 || data_.points() > kMostCompared) return;
    for (const auto& rows : table_.sections(data_.points(), /*by_grid=*/false).first)
      names_.push_back(rows.front().point);
  }

  /// The label and the style are for a line over all the points.
  void draw(Panel& panel, const char* quantity, const std::string& label, int style,
            bool over_t = false) const {
    std::vector<Line> lines;
    lines.reserve(names_.size() + 1);
    for (const std::string& name : names_) lines.emplace_back(in_legend(name), lines.size());
    if (lines.empty()) lines.emplace_back(label, style);
    for (const double t : table_.times(quantity)) {
      const Selection all = table_.of(quantity, t);
      const double x = over_t ? t : all.rows.front().sigma;
      if (names_.empty()) lines.front().add(x, all);
      if (names_.empty()) continue;
      for (auto [line, part] : std::views::zip(lines, split(all))) line.add(x, part);
    }
    for (const Line& line : lines) line.draw_in(panel);
  }

  [[nodiscard]] bool shows_points() const {
    return data_.points() == 1 || (!names_.empty() && data_.groups().empty());
  }

 private:
  [[nodiscard]] std::vector<Selection> split(const Selection& all) const {
    if (!data_.groups().empty()) return data_.split(all.rows);
    std::vector<Selection> parts(names_.size());
    for (auto [name, part] : std::views::zip(names_, parts))
      std::ranges::copy_if(all.rows, std::back_inserter(part.rows),
                           [&](const ReportRow& row) { return row.point == name; });
    return parts;
  }

  const RowTable& table_;
  const DataSet& data_;
  std::vector<std::string> names_;
};

/// The outline of a group's histogram, as shares of the group, over the bins of all the points.
Series outline(const Histogram& all, const std::vector<double>& values, Series line) {
  std::vector<double> shares(all.counts.size());
  for (const double value : values) {
    const auto bin = static_cast<size_t>((value - all.start) / all.width);
    shares[std::min(bin, shares.size() - 1)] += 1 / static_cast<double>(values.size());
  }
  double x = all.start;
  line.rows.push_back({x, 0, 0});
  for (const double share : shares) {
    line.rows.push_back({x, share, 0});
    line.rows.push_back({x += all.width, share, 0});
  }
  line.rows.push_back({x, 0, 0});
  return line;
}

}  // namespace

std::string curves_figure(Context& context, const RowTable& table, const DataSet& data) {
  std::vector<const char*> estimators{"lid_trace", "lid_count", "lid_yeats",
                                      "lid_flipd", "lid_pca",   "lid_stanczuk"};
  std::erase_if(estimators, [&](const char* quantity) { return table.times(quantity).empty(); });
  Curves curves(table, data);
  // Colour tells either the estimators apart, or the points.
  if (estimators.size() == 1) curves.compare();

  const Axis levels{.label = "noise σ/a", .log = true};
  Figure figure{
      .name = "curves", .title = "Over the noise level.", .caption = "", .draws_title = false};
  Panel& dimension = figure.panels.emplace_back(Panel{
      .x = levels,
      .y = {.label = estimators.size() == 1 ? spaced(fmt::format("dimension ({})", estimators[0]))
                                            : "dimension",
            .includes = {0}}});
  for (const auto& [style, quantity] : std::views::enumerate(estimators))
    curves.draw(dimension, quantity, estimators.size() > 1 ? spaced(quantity) : "",
                static_cast<int>(style));
  const auto add = [&](const char* quantity, const Axis& y, bool over_t = false) {
    Panel& panel = figure.panels.emplace_back(
        Panel{.x = over_t ? Axis{.label = "timestep t"} : levels, .y = y});
    curves.draw(panel, quantity, "", estimators.size() == 1 ? 0 : -1, over_t);
  };
  add("surprise", {.label = "surprise", .log = true, .includes = {0.8, 1.25}});
  add("sigma_max", {.label = "largest singular value σ_{max}", .log = true});
  add("kappa", {.label = "condition number κ", .log = true});
  add("plateau", {.label = "plateau Π", .log = true});
  const bool whole =
      std::ranges::all_of(table.times("step_passes"), [](double t) { return t == std::round(t); });
  add("step_rate", {.label = "observed contraction", .log = true}, whole);
  add("step_passes", {.label = "passes for each step", .log = true}, whole);
  add("step_residual", {.label = "miss of each step", .log = true}, whole);

  std::erase_if(figure.panels, [](const Panel& panel) { return panel.series.empty(); });
  if (figure.panels.empty()) return "";
  figure.columns = figure.panels.size() == 4 ? 2 : std::min<size_t>(figure.panels.size(), 3);
  figure.caption =
      curves.shows_points()
          ? "Bars and bands are 95% intervals."
          : "Lines are medians over the points, and bands hold the middle half of them.";
  return write_figure(context, figure);
}

std::string distribution_figure(Context& context, const DataSet& data) {
  const bool by_group = !data.groups().empty() && data.groups().size() <= kMostCompared;
  Figure figure{.name = "distribution",
                .title = "Across the points.",
                .caption = by_group ? "Each line is the histogram of one group." : "",
                .columns = data.scores().size(),
                .draws_title = false};
  for (const Score& score : data.scores()) {
    const auto bins = static_cast<int64_t>(std::min(30.0, 2 * std::sqrt(score.rows.size())));
    Panel& panel = figure.panels.emplace_back(
        Panel{.x = {.label = spaced(score.name)},
              .y = {.label = by_group ? "share of the group" : "points"}});
    if (!by_group) panel.series = {histogram_bars(score.values(), bins, 0)};
    if (!by_group) continue;
    const Histogram all(score.values(), bins);
    for (const auto& [name, part] : std::views::zip(data.groups(), data.split(score.rows))) {
      const auto style = static_cast<int>(panel.series.size());
      panel.series.push_back(outline(
          all, part.values(), {.label = in_legend(name), .mark = Mark::line, .style = style}));
    }
  }
  return figure.panels.empty() ? "" : write_figure(context, figure);
}

}  // namespace dgprobe
