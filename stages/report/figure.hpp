// Figures as data. Each is published with a script from which gnuplot draws it again.
#pragma once

#include <array>
#include <string>
#include <vector>

#include "stages/common/declare.hpp"
#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe {

/// What a series' three columns are.
enum class Mark : std::uint8_t {
  measured,  ///< x, y, and 1 if y is a measurement. Other values get a hollow marker.
  points,    ///< The same, without the line between them.
  line,      ///< x, y
  dashed,    ///< x, y
  band,      ///< x, low, high
  bars,      ///< x, height, width
  cloud,     ///< x, y, and nearness from 0 to 1
  errors,    ///< x, low, high
};

struct Series {
  std::string label{};  ///< For the figure's one legend.
  Mark mark = Mark::measured;
  /// Picks the colour and the marker. −1 is grey.
  int style = 0;
  std::vector<std::array<double, 3>> rows{};
};

struct Axis {
  std::string label{};
  /// It is linear all the same if its values are not all positive, or span little.
  bool log = false;
  /// Names for the positions 0, 1, …
  std::vector<std::string> names{};
  /// Values that it spans, beside those of the data.
  std::vector<double> includes{};
};

/// Text is in gnuplot's enhanced form, where _ and ^ lower and raise.
struct Panel {
  std::string title{};
  Axis x{};
  Axis y{};
  std::vector<Series> series{};
  /// [C, H, W] from −1 to 1, in place of the series.
  Tensor image{};
};

struct Figure {
  std::string name;  ///< Of its files.
  std::string title;
  std::string caption;
  size_t columns = 1;
  std::vector<Panel> panels{};
  /// Otherwise the title is only in the page's caption, as a journal wants it.
  bool draws_title = true;
};

/// A cloud [N, 3] from above and to the side, without perspective. Nearer points are darker.
Panel cloud_panel(std::string title, const Tensor& points, const std::string& shape, int style);

Series histogram_bars(const std::vector<double>& values, int64_t bins, int style);

inline Axis timestep_axis() { return {.label = "timestep t", .log = true}; }

constexpr const char* kFigureFiles =
    "the figure as `.svg`, `.pdf` and `.png`, with its `.gp` script and `.dat` data.";

/// Writes NAME.svg, .pdf and .png, with their NAME.gp and NAME.dat. Returns the figure as HTML.
std::string write_figure(Context& context, const Figure& figure);

/// The same, and makes it the node's exhibit.
void publish_figure(Context& context, const Figure& figure);

}  // namespace dgprobe
