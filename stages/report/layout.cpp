#include "stages/report/layout.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ranges>
#include <sstream>

namespace dgprobe {
namespace {

constexpr double kPanelWidth = 330;
constexpr double kPanelHeight = 255;
constexpr double kLeastWidth = 660;
constexpr double kLegendRow = 22;
constexpr double kLegendEntry = 190;
constexpr double kLetterWidth = 7.5;

/// Okabe and Ito's colours, which stay apart under each kind of colour blindness.
constexpr std::array<uint32_t, 6> kColours{0x0072B2, 0xD55E00, 0x009E73,
                                           0xCC79A7, 0xE69F00, 0x56B4E9};

using Ticks = decltype(Scale::ticks);

std::string tick_text(double value) {
  const double power = std::floor(std::log10(value) + 1e-9);
  if (std::abs(power) < 4.5) return fmt::format("{:g}", value);
  const double digit = std::round(value / std::pow(10, power));
  return fmt::format("{}10^{{{}}}", digit == 1 ? "" : fmt::format("{}×", digit), power);
}

Ticks log_ticks(double low, double high) {
  const double decades = std::log10(high / low);
  std::vector<double> steps{1};
  if (decades < 3) steps = decades < 1.8 ? std::vector<double>{1, 2, 5} : std::vector<double>{1, 3};
  Ticks ticks;
  const int stride = 1 + static_cast<int>(decades / 6);
  for (auto power = static_cast<int>(std::floor(std::log10(low))); power <= std::log10(high);
       power += stride) {
    for (const double step : steps)
      ticks.emplace_back(tick_text(step * std::pow(10, power)), step * std::pow(10, power));
  }
  return ticks;
}

/// 1, 2 or 5 times a power of ten, for three to six ticks.
double tick_step(double span) {
  const double unit = std::pow(10, std::floor(std::log10(span / 6)));
  for (const double step : {1, 2, 5}) {
    if (span / (step * unit) <= 6) return step * unit;
  }
  return 10 * unit;
}

Scale linear_scale(const std::vector<double>& values, bool from_zero) {
  const auto [least, most] = std::ranges::minmax(values);
  const double margin =
      std::max(0.06 * (most - least),
               most == least ? std::max(0.1 * std::abs(most), 1e-3) : 1e-4 * std::abs(most));
  Scale scale{.low = from_zero ? 0 : least - margin, .high = most + margin};
  const double span = scale.high - scale.low;
  const bool whole =
      std::ranges::all_of(values, [](double value) { return value == std::round(value); });
  const double step = whole && span > 2 ? std::max(1.0, tick_step(span)) : tick_step(span);
  for (int i = 0; i <= 6; ++i) {
    const double value = (std::ceil(scale.low / step) + i) * step;
    scale.ticks.emplace_back(fmt::format("{:g}", value + 0.0), value);
  }
  return scale;
}

Scale scale_of(const Axis& axis, std::vector<double> values, bool from_zero) {
  values.append_range(axis.includes);
  const auto [least, most] = std::ranges::minmax(values);
  Scale scale;
  if (!axis.names.empty()) {
    scale = {.low = -0.5, .high = static_cast<double>(axis.names.size()) - 0.5};
    for (const std::string& name : axis.names) scale.ticks.emplace_back(name, scale.ticks.size());
  } else if (axis.log && least > 0 && most > 3 * least) {
    const double margin = std::pow(most / least, 0.06);
    scale = {.low = least / margin, .high = most * margin, .log = true};
    scale.ticks = log_ticks(scale.low, scale.high);
  } else {
    scale = linear_scale(values, from_zero);
  }
  std::erase_if(scale.ticks, [&](const auto& tick) {
    return tick.second < scale.low || tick.second > scale.high;
  });
  return scale;
}

/// `corner` is that of its cell.
PanelLayout place(const Panel& panel, Spot corner, double width) {
  std::vector<Series> shown = panel.series;
  std::vector<double> xs;
  std::vector<double> ys;
  for (Series& series : shown) {
    std::erase_if(series.rows,
                  [](const auto& row) { return !std::isfinite(row[0] + row[1] + row[2]); });
    for (const auto& [x, y, z] : series.rows) {
      const double half = series.mark == Mark::bars ? z / 2 : 0;
      xs.insert(xs.end(), {x - half, x + half});
      ys.insert(ys.end(), {y, series.mark == Mark::band || series.mark == Mark::errors ? z : y});
    }
  }
  std::erase_if(shown, [](const Series& series) { return series.rows.empty(); });

  const double top = corner.y + 32;
  if (shown.empty() || panel.image.defined() || shown.front().mark == Mark::cloud) {
    const double side = kPanelHeight - 44;
    const Scale unit{.low = -1.05, .high = 1.05};
    return {.top_left = {.x = corner.x + ((width - side) / 2), .y = top},
            .bottom_right = {.x = corner.x + ((width + side) / 2), .y = top + side},
            .x = unit,
            .y = unit,
            .series = shown};
  }
  const Spot first{.x = corner.x + 76, .y = top};
  const Spot last{.x = corner.x + width - 18, .y = corner.y + kPanelHeight - 52};
  return {.top_left = first,
          .bottom_right = last,
          .has_axes = true,
          .x = scale_of(panel.x, xs, /*from_zero=*/false),
          .y = scale_of(panel.y, ys, shown.front().mark == Mark::bars),
          .x_label = {.x = (first.x + last.x) / 2, .y = corner.y + kPanelHeight - 15},
          .y_label = {.x = corner.x + 13, .y = (first.y + last.y) / 2},
          .series = shown};
}

std::vector<Layout::Entry> legend_of(const Figure& figure) {
  std::vector<Layout::Entry> legend;
  bool has_hollow = false;
  for (const Series& series :
       figure.panels | std::views::transform(&Panel::series) | std::views::join) {
    if (series.mark == Mark::measured || series.mark == Mark::points)
      has_hollow = has_hollow || std::ranges::any_of(series.rows, [](const auto& row) {
                     return row[2] == 0 && std::isfinite(row[1]);
                   });
    if (!series.label.empty() &&
        !std::ranges::contains(legend, series.label,
                               [](const auto& entry) { return entry.like.label; }))
      legend.push_back(
          {.like = {.label = series.label, .mark = series.mark, .style = series.style}});
  }
  if (has_hollow)
    legend.push_back({.like = {.label = "bound or unresolved", .style = -1}, .hollow = true});
  return legend;
}

}  // namespace

double Scale::share(double value) const {
  return log ? std::log(value / low) / std::log(high / low) : (value - low) / (high - low);
}

uint32_t colour_of(const Series& series) {
  return series.style < 0 ? kGrey : kColours.at(marker_of(series));
}

size_t marker_of(const Series& series) {
  return static_cast<size_t>(std::max(series.style, 0)) % kColours.size();
}

Layout::Layout(const Figure& figure)
    : width(std::max(kLeastWidth, kPanelWidth * static_cast<double>(figure.columns))),
      legend(legend_of(figure)) {
  std::istringstream words(figure.draws_title ? figure.title : "");
  for (std::string word; words >> word;) {
    if (title.empty() ||
        kLetterWidth * static_cast<double>(title.back().first.size() + word.size()) > width) {
      title.emplace_back("", Spot{.x = width / 2, .y = height + 14});
      height += kLegendRow;
    }
    title.back().first += (title.back().first.empty() ? "" : " ") + word;
  }

  const size_t across = std::min(static_cast<size_t>(width / kLegendEntry), legend.size());
  for (size_t i = 0; i < legend.size(); ++i) {
    if (i % across == 0) height += kLegendRow;
    const double column = static_cast<double>(i % across) - (static_cast<double>(across) / 2);
    legend[i].sample = {.x = (width / 2) + 30 + (kLegendEntry * column), .y = height - 6};
  }
  height += 8;

  const double cell = width / static_cast<double>(figure.columns);
  for (size_t i = 0; i < figure.panels.size(); ++i) {
    if (i % figure.columns == 0) height += kPanelHeight;
    panels.push_back(place(
        figure.panels[i],
        {.x = cell * static_cast<double>(i % figure.columns), .y = height - kPanelHeight}, cell));
  }
}

}  // namespace dgprobe
