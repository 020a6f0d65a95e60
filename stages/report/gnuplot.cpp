#include "stages/report/gnuplot.hpp"

#include <fmt/ranges.h>

#include <ranges>

#include "pipeline/core/text.hpp"
#include "stages/report/html.hpp"

namespace dgprobe {
namespace {

/// Within single quotes gnuplot substitutes nothing.
std::string literal(std::string_view text) {
  return "'" + pipeline::replaced(text, {{"'", "’"}, {"\\", "/"}, {"\n", " "}, {"\r", " "}}) + "'";
}

/// gnuplot's number for the filled marker. The hollow one is one less.
int point_type(const Series& series) {
  return std::array{7, 5, 9, 11, 13, 15}.at(marker_of(series));
}

/// How the series is drawn, and shown in the legend.
std::string look_of(const Series& series, bool hollow = false) {
  const std::string colour = fmt::format("lc rgb '#{:06x}'", colour_of(series));
  switch (series.mark) {
    case Mark::measured:
    case Mark::points:
      return fmt::format("with points pt {} ps 0.8 {}", point_type(series) - (hollow ? 1 : 0),
                         colour);
    case Mark::line:
      return "with lines lw 2 " + colour;
    case Mark::dashed:
      return "with lines lw 1.5 dt 2 " + colour;
    case Mark::band:
      return "with filledcurves fs transparent solid 0.2 noborder " + colour;
    case Mark::bars:
      return "with boxes fs solid 0.85 noborder " + colour;
    case Mark::errors:
      return "with vectors heads size screen 0.004,90 fixed lw 1 " + colour;
    case Mark::cloud:
      break;
  }
  return "with points pt 7 ps 0.45 lc rgb variable";
}

std::string plot_of(const Series& series, const std::string& source) {
  const std::string look = look_of(series);
  if (series.mark == Mark::cloud) {
    return fmt::format("{} using 1:2:(paler(0x{:06x}, 0.75*(1 - $3))) {}", source,
                       colour_of(series), look);
  }
  if (series.mark == Mark::line || series.mark == Mark::dashed)
    return fmt::format("{} using 1:2 {}", source, look);
  if (series.mark == Mark::band || series.mark == Mark::bars)
    return fmt::format("{} using 1:2:3 {}", source, look);
  if (series.mark == Mark::errors)
    return fmt::format("{} using 1:2:(0):($3 - $2) {}", source, look);
  std::string plots;
  if (series.mark == Mark::measured) {
    plots = fmt::format("{} using 1:2 with lines lw 1.5 lc rgb '#{:06x}', \\\n  ", source,
                        colour_of(series));
  }
  return plots +
         fmt::format(
             "{0} using 1:2 with points pt {1} ps 0.8 lc rgb 'white', \\\n  {0} using 1:2:($3 > 0 "
             "? {1} : {2}) with points pt variable ps 0.8 lw 1.3 lc rgb '#{3:06x}'",
             source, point_type(series), point_type(series) - 1, colour_of(series));
}

std::string axis_commands(char name, const Scale& scale) {
  const auto ticks = scale.ticks | std::views::transform([](const auto& tick) {
                       return fmt::format("{} {:.8g}", literal(tick.first), tick.second);
                     });
  return fmt::format("{1}set logscale {0}; set {0}range [{2:.8g}:{3:.8g}]; set {0}tics ({4})\n",
                     name, scale.log ? "" : "un", scale.low, scale.high, fmt::join(ticks, ", "));
}

class Script {
 public:
  Script(const Figure& figure, const Layout& layout) : figure_(figure), layout_(layout) {}

  std::map<std::string, std::string> files() && {
    for (size_t i = 0; i < figure_.panels.size(); ++i) draw(i);
    draw_heading();
    files_[figure_.name + ".dat"] = data_;
    files_[figure_.name + ".gp"] = fmt::format(
        R"(# {4}
# Run gnuplot on this file, in its folder.
set encoding utf8
name = {0}
data = name.'.dat'
paler(c, s) = (sum [i=0:2] int((c >> 8*i & 255)*(1 - s) + 255*s) << 8*i)
do for [type in 'svg pdf png'] {{
if (type eq 'svg') {{ set terminal svg size {1},{2} font 'DejaVu Sans,sans-serif,12' background 'white' }}
if (type eq 'pdf') {{ set terminal pdfcairo size {1}/96.,{2}/96. font 'DejaVu Sans,9' fontscale 0.75 pointscale 0.75 linewidth 1.1 }}
if (type eq 'png') {{ set terminal pngcairo size {1}*1.5,{2}*1.5 font 'DejaVu Sans,9' fontscale 1.5 pointscale 1.5 linewidth 1.5 }}
set output name.'.'.type
set multiplot
{3}unset multiplot
unset output
}}
)",
        literal(figure_.name), layout_.width, layout_.height, body_,
        pipeline::replaced(literal(figure_.caption), {{"`", "’"}, {"@", " at "}}));
    return std::move(files_);
  }

 private:
  [[nodiscard]] Spot shares(Spot spot) const {
    return {.x = spot.x / layout_.width, .y = 1 - (spot.y / layout_.height)};
  }
  [[nodiscard]] std::string on_screen(Spot spot) const {
    return fmt::format("at screen {:.4f},{:.4f}", shares(spot).x, shares(spot).y);
  }

  void draw(size_t index) {
    const Panel& panel = figure_.panels[index];
    const PanelLayout& place = layout_.panels[index];
    const Spot first = shares(place.top_left);
    const Spot last = shares(place.bottom_right);
    body_ += fmt::format(
        "\nunset key; unset label; set title {} offset 0,-0.6\nset lmargin at screen {:.4f}; set "
        "rmargin at screen {:.4f}; set tmargin at screen {:.4f}; set bmargin at screen {:.4f}\n",
        literal(panel.title), first.x, last.x, first.y, last.y);
    std::vector<std::string> plots;
    plots.reserve(place.series.size());
    for (const Series& series : place.series)
      plots.push_back(plot_of(series, add_data(panel, series)));
    if (panel.image.defined()) {
      const std::string file = fmt::format("{}_image{}.png", figure_.name, index + 1);
      files_[file] = to_png(panel.image, 256);
      plots = {literal(file) + " binary filetype=png with rgbimage"};
    }
    if (place.has_axes) {
      // Each terminal would put an axis's own label somewhere else, and some off the page.
      body_ += fmt::format(
          "set label {} {} center; set label {} {} center rotate by 90\n"
          "set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 "
          "textcolor rgb 'black'; set xtics offset 0,0.3\n{}{}",
          literal(panel.x.label), on_screen(place.x_label), literal(panel.y.label),
          on_screen(place.y_label), axis_commands('x', place.x), axis_commands('y', place.y));
    } else {
      body_ += fmt::format(
          "unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix\n"
          "set xrange [{0}]; set yrange [{0}]\n",
          panel.image.defined() ? "*:*" : fmt::format("{}:{}", place.x.low, place.x.high));
      if (plots.empty()) body_ += "set label 'no values' at 0,0 center\n";
    }
    body_ += fmt::format("plot {}\n",
                         plots.empty() ? "2" : fmt::to_string(fmt::join(plots, ", \\\n  ")));
  }

  /// Writes the series' rows, and returns how a plot names them.
  std::string add_data(const Panel& panel, const Series& series) {
    constexpr std::array kThird{"1 if measured", "1 if measured", "unused",   "unused",
                                "upper edge",    "width",         "nearness", "upper end"};
    data_ += fmt::format("# index {}: {} {}\n# {}, {}, {}\n", blocks_, literal(panel.title),
                         literal(series.label), literal(panel.x.label), literal(panel.y.label),
                         kThird.at(static_cast<size_t>(series.mark)));
    for (const auto& row : series.rows) data_ += fmt::format("{:.7g}\n", fmt::join(row, " "));
    data_ += "\n\n";
    return fmt::format("data index {}", blocks_++);
  }

  void draw_heading() {
    body_ +=
        "\nunset title; unset label; unset border; unset tics; unset logscale; set size noratio\n"
        "set lmargin at screen 0; set rmargin at screen 1; set tmargin at screen 1; set bmargin at "
        "screen 0\nset key reverse Left samplen 2\n";
    for (const auto& [line, spot] : layout_.title)
      body_ += fmt::format("set label {} {} center noenhanced\n", literal(line), on_screen(spot));
    body_ += "plot [0:1] [0:1] 2 notitle";
    for (const Layout::Entry& entry : layout_.legend) {
      body_ += fmt::format(", \\\n  keyentry {} title {} {}", look_of(entry.like, entry.hollow),
                           literal(entry.like.label),
                           on_screen({.x = entry.sample.x + 30, .y = entry.sample.y}));
    }
    body_ += '\n';
  }

  const Figure& figure_;
  const Layout& layout_;
  size_t blocks_ = 0;
  std::string body_;
  std::string data_;
  std::map<std::string, std::string> files_;
};

}  // namespace

std::map<std::string, std::string> gnuplot_sources(const Figure& figure, const Layout& layout) {
  return Script(figure, layout).files();
}

}  // namespace dgprobe
