// Where each part of a figure goes, in pixels from its top left corner. The drawing and the gnuplot
// script both follow it.
#pragma once

#include <optional>

#include "stages/report/figure.hpp"

namespace dgprobe {

struct Spot {
  double x = 0;
  double y = 0;
};

struct Scale {
  double low = 0;
  double high = 1;
  bool log = false;
  /// Those within the range, with their text.
  std::vector<std::pair<std::string, double>> ticks{};

  /// From 0 at `low` to 1 at `high`.
  [[nodiscard]] double share(double value) const;
};

struct PanelLayout {
  /// The corners of the area inside the axes.
  Spot top_left;
  Spot bottom_right;
  /// An image or a cloud has no axes, and nor has a panel without values.
  bool has_axes = false;
  Scale x{};
  Scale y{};
  /// The middles of the axes' labels.
  Spot x_label{};
  Spot y_label{};
  /// With only their finite rows, and without those that have none.
  std::vector<Series> series{};
};

struct Layout {
  struct Entry {
    Series like;  ///< It has the label, and no rows.
    bool hollow = false;
    Spot sample{};  ///< The middle of the mark that stands before the label.
  };

  explicit Layout(const Figure& figure);

  double width = 0;
  double height = 0;
  std::vector<std::pair<std::string, Spot>> title;
  std::vector<Entry> legend;
  std::vector<PanelLayout> panels;
};

constexpr uint32_t kGrey = 0x555555;
/// As 0xRRGGBB.
uint32_t colour_of(const Series& series);
/// From 0: a circle, a square, two triangles, a diamond and a pentagon.
size_t marker_of(const Series& series);

}  // namespace dgprobe
