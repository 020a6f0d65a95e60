#include "stages/report/drawing.hpp"

#include <algorithm>
#include <cmath>
#include <numbers>
#include <ranges>

namespace dgprobe {
namespace {

using Path = Drawing::Path;
using Text = Drawing::Text;
using Shapes = decltype(Drawing::shapes);

constexpr uint32_t kWhite = 0xffffff;
constexpr double kMarkerRadius = 3.6;
constexpr double kTickLength = 4;

/// _ lowers and ^ raises the next letter, or what follows in braces.
std::vector<Text::Run> runs_of(std::string_view text) {
  std::vector<Text::Run> runs;
  for (size_t mark = 0; (mark = text.find_first_of("_^")) < text.size() - 1 && !text.empty();) {
    const bool braced = text[mark + 1] == '{';
    const size_t start = mark + (braced ? 2 : 1);
    const size_t end = braced ? std::min(text.find('}', start), text.size()) : start + 1;
    runs.push_back({.text = std::string(text.substr(0, mark))});
    runs.push_back({.text = std::string(text.substr(start, end - start)),
                    .rise = text[mark] == '^' ? 4.5 : -3});
    text.remove_prefix(std::min(end + (braced ? 1 : 0), text.size()));
  }
  runs.push_back({.text = std::string(text)});
  return runs;
}

std::vector<Spot> polygon(Spot centre, size_t marker, double radius) {
  // The corners, the first one's angle from straight up as a share of a turn, and a factor that
  // gives the shapes like areas.
  constexpr std::array<std::array<double, 3>, 6> kShapes{
      {{16, 0, 1}, {4, 0.125, 1.25}, {3, 0, 1.35}, {3, 0.5, 1.35}, {4, 0, 1.25}, {5, 0, 1.1}}};
  const auto [corners, start, factor] = kShapes.at(marker);
  std::vector<Spot> spots;
  for (int i = 0; i <= corners; ++i) {
    const double angle = 2 * std::numbers::pi * (start + (i / corners));
    spots.push_back({.x = centre.x + (factor * radius * std::sin(angle)),
                     .y = centre.y - (factor * radius * std::cos(angle))});
  }
  return spots;
}

std::vector<Spot> box(Spot a, Spot b) { return {a, {.x = b.x, .y = a.y}, b, {.x = a.x, .y = b.y}}; }

uint32_t paler(uint32_t colour, double share) {
  uint32_t result = 0;
  for (const uint32_t shift : {0U, 8U, 16U})
    result |= static_cast<uint32_t>(std::lerp((colour >> shift) & 255U, 255.0, share)) << shift;
  return result;
}

void add_marker(Shapes& shapes, const Series& series, Spot spot, bool hollow) {
  const std::vector<Spot> outline = polygon(spot, marker_of(series), kMarkerRadius);
  shapes.emplace_back(Path{.spots = outline, .colour = hollow ? kWhite : colour_of(series)});
  if (hollow)
    shapes.emplace_back(Path{.spots = outline, .colour = colour_of(series), .width = 1.3});
}

/// How a series draws its line or its area.
Path path_of(const Series& series, std::vector<Spot> spots) {
  Path path{.spots = std::move(spots), .colour = colour_of(series)};
  if (series.mark == Mark::band || series.mark == Mark::bars) {
    path.opacity = series.mark == Mark::band ? 0.2 : 0.85;
  } else {
    path.width = series.mark == Mark::line ? 2 : 1.5;
    path.dashed = series.mark == Mark::dashed;
  }
  return path;
}

class PanelPainter {
 public:
  PanelPainter(Shapes& shapes, const PanelLayout& place) : shapes_(shapes), place_(place) {}

  void paint(const Panel& panel) {
    const auto [left, top] = place_.top_left;
    const auto [right, bottom] = place_.bottom_right;
    const double middle = (left + right) / 2;
    write(panel.title, {.x = middle, .y = top - 14});
    if (place_.has_axes) paint_axes(panel);
    for (const Series& series : place_.series) paint(series);
    if (panel.image.defined()) {
      const auto rows = static_cast<double>(panel.image.size(1));
      const auto columns = static_cast<double>(panel.image.size(2));
      const double pixel = (bottom - top) / std::max(rows, columns);
      shapes_.emplace_back(Drawing::Image{.values = panel.image,
                                          .corner = {.x = middle - (pixel * columns / 2), .y = top},
                                          .width = pixel * columns,
                                          .height = pixel * rows});
    } else if (place_.series.empty()) {
      write("no values", at(0, 0));
    }
  }

 private:
  [[nodiscard]] Spot at(double x, double y) const {
    return {.x = std::lerp(place_.top_left.x, place_.bottom_right.x, place_.x.share(x)),
            .y = std::lerp(place_.bottom_right.y, place_.top_left.y, place_.y.share(y))};
  }

  void write(const std::string& text, Spot spot, double anchor = 0.5, bool upwards = false) {
    if (text.empty()) return;
    shapes_.emplace_back(
        Text{.runs = runs_of(text), .spot = spot, .anchor = anchor, .upwards = upwards});
  }

  void rule(std::vector<Spot> spots, uint32_t colour = kGrey) {
    shapes_.emplace_back(Path{.spots = std::move(spots), .colour = colour, .width = 1});
  }

  void paint_axes(const Panel& panel) {
    const Spot origin{.x = place_.top_left.x, .y = place_.bottom_right.y};
    rule({place_.top_left, origin, place_.bottom_right});
    for (const auto& [text, value] : place_.x.ticks) {
      const Spot foot = at(value, place_.y.low);
      rule({foot, {.x = foot.x, .y = foot.y + kTickLength}});
      write(text, {.x = foot.x, .y = foot.y + 15});
    }
    for (const auto& [text, value] : place_.y.ticks) {
      const Spot foot = at(place_.x.low, value);
      rule({foot, {.x = foot.x - kTickLength, .y = foot.y}});
      write(text, {.x = foot.x - 9, .y = foot.y}, 1);
    }
    write(panel.x.label, place_.x_label);
    write(panel.y.label, place_.y_label, 0.5, /*upwards=*/true);
  }

  void paint(const Series& series) {
    std::vector<Spot> line;
    line.reserve(series.rows.size());
    for (const auto& [x, y, z] : series.rows) line.push_back(at(x, y));
    for (const auto& [x, y, z] : std::views::reverse(series.rows)) {
      if (series.mark == Mark::band) line.push_back(at(x, z));
    }
    if (std::ranges::contains(std::array{Mark::measured, Mark::line, Mark::dashed, Mark::band},
                              series.mark))
      shapes_.emplace_back(path_of(series, line));
    for (const auto& [x, y, z] : series.rows) paint_row(series, x, y, z);
  }

  void paint_row(const Series& series, double x, double y, double z) {
    if (series.mark == Mark::measured || series.mark == Mark::points) {
      add_marker(shapes_, series, at(x, y), z == 0);
    } else if (series.mark == Mark::bars) {
      shapes_.emplace_back(path_of(series, box(at(x - (z / 2), place_.y.low), at(x + (z / 2), y))));
    } else if (series.mark == Mark::cloud) {
      shapes_.emplace_back(Path{.spots = polygon(at(x, y), 0, 2),
                                .colour = paler(colour_of(series), 0.75 * (1 - z))});
    } else if (series.mark == Mark::errors) {
      rule({at(x, y), at(x, z)}, colour_of(series));
      for (const Spot end : {at(x, y), at(x, z)})
        rule({{.x = end.x - 2.5, .y = end.y}, {.x = end.x + 2.5, .y = end.y}}, colour_of(series));
    }
  }

  Shapes& shapes_;
  const PanelLayout& place_;
};

void add_legend_entry(Shapes& shapes, const Layout::Entry& entry) {
  const auto [x, y] = entry.sample;
  const Mark mark = entry.like.mark;
  if (mark == Mark::band || mark == Mark::bars) {
    shapes.emplace_back(
        path_of(entry.like, box({.x = x - 12, .y = y - 4}, {.x = x + 12, .y = y + 4})));
  } else if (mark == Mark::line || mark == Mark::dashed) {
    shapes.emplace_back(path_of(entry.like, {{.x = x - 12, .y = y}, {.x = x + 12, .y = y}}));
  } else {
    add_marker(shapes, entry.like, entry.sample, entry.hollow);
  }
  shapes.emplace_back(
      Text{.runs = runs_of(entry.like.label), .spot = {.x = x + 19, .y = y}, .anchor = 0});
}

}  // namespace

Drawing::Drawing(const Figure& figure, const Layout& layout)
    : width(layout.width), height(layout.height) {
  shapes.emplace_back(Path{.spots = box({}, {.x = width, .y = height}), .colour = kWhite});
  for (const auto& [line, spot] : layout.title)
    shapes.emplace_back(Text{.runs = {{.text = line}}, .spot = spot});
  for (const Layout::Entry& entry : layout.legend) add_legend_entry(shapes, entry);
  for (const auto& [panel, place] : std::views::zip(figure.panels, layout.panels))
    PanelPainter(shapes, place).paint(panel);
}

}  // namespace dgprobe
