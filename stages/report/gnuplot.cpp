#include "stages/report/gnuplot.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <sstream>

#include "pipeline/core/text.hpp"
#include "stages/report/html.hpp"

namespace dgprobe {
namespace {

// In pixels.
constexpr double kPanelWidth = 330;
constexpr double kPanelHeight = 255;
constexpr double kLeastWidth = 660;
constexpr double kLegendRow = 22;
constexpr double kLegendEntry = 190;
constexpr double kLetterWidth = 7.5;

/// Okabe and Ito's colours, which stay apart under each kind of colour blindness.
constexpr std::array<uint32_t, 6> kColours{0x0072B2, 0xD55E00, 0x009E73,
                                           0xCC79A7, 0xE69F00, 0x56B4E9};
constexpr uint32_t kGrey = 0x555555;
/// gnuplot's filled circle, square, triangles, diamond and pentagon. Each hollow one is one less.
constexpr std::array<int, 6> kMarkers{7, 5, 9, 11, 13, 15};

/// Within single quotes gnuplot substitutes nothing.
std::string literal(std::string_view text) {
  return "'" + pipeline::replaced(text, {{"'", "’"}, {"\\", "/"}, {"\n", " "}, {"\r", " "}}) + "'";
}

uint32_t colour_of(const Series& series) {
  return series.style < 0 ? kGrey
                          : kColours.at(static_cast<size_t>(series.style) % kColours.size());
}

int marker_of(const Series& series) {
  return kMarkers.at(static_cast<size_t>(std::max(series.style, 0)) % kMarkers.size());
}

/// How the series is drawn, and shown in the legend.
std::string look_of(const Series& series) {
  const std::string colour = fmt::format("lc rgb '#{:06x}'", colour_of(series));
  switch (series.mark) {
    case Mark::measured:
    case Mark::points:
      return fmt::format("with points pt {} ps 0.8 {}", marker_of(series), colour);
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
             source, marker_of(series), marker_of(series) - 1, colour_of(series));
}

std::string tick_text(double value) {
  const double power = std::floor(std::log10(value) + 1e-9);
  if (std::abs(power) < 4.5) return fmt::format("{:g}", value);
  const double digit = std::round(value / std::pow(10, power));
  return fmt::format("{}10^{{{}}}", digit == 1 ? "" : fmt::format("{}×", digit), power);
}

std::vector<std::string> log_ticks(double low, double high) {
  const double decades = std::log10(high / low);
  std::vector<double> steps{1};
  if (decades < 3) steps = decades < 1.8 ? std::vector<double>{1, 2, 5} : std::vector<double>{1, 3};
  std::vector<std::string> ticks;
  const int stride = 1 + static_cast<int>(decades / 6);
  for (auto power = static_cast<int>(std::floor(std::log10(low))); power <= std::log10(high);
       power += stride) {
    for (const double step : steps)
      ticks.push_back(fmt::format("'{}' {:g}", tick_text(step * std::pow(10, power)),
                                  step * std::pow(10, power)));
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

std::string axis_commands(char name, const Axis& axis, std::vector<double> values, bool from_zero) {
  values.append_range(axis.includes);
  auto [low, high] = std::ranges::minmax(values);
  const bool log = axis.log && low > 0 && high > 3 * low;
  std::string ticks;
  if (!axis.names.empty()) {
    std::vector<std::string> named;
    named.reserve(axis.names.size());
    for (const std::string& text : axis.names)
      named.push_back(fmt::format("{} {}", literal(text), named.size()));
    ticks = fmt::format("({})", fmt::join(named, ", "));
    low = -0.5;
    high = static_cast<double>(named.size()) - 0.5;
  } else if (log) {
    const double margin = std::pow(high / low, 0.06);
    low /= margin;
    high *= margin;
    ticks = fmt::format("({})", fmt::join(log_ticks(low, high), ", "));
  } else {
    const double margin =
        std::max(0.06 * (high - low),
                 high == low ? std::max(0.1 * std::abs(high), 1e-3) : 1e-4 * std::abs(high));
    low = from_zero ? 0 : low - margin;
    high += margin;
    const bool whole =
        std::ranges::all_of(values, [](double value) { return value == std::round(value); });
    const double step = tick_step(high - low);
    ticks = fmt::format("{:g}", whole && high - low > 2 ? std::max(1.0, step) : step);
  }
  return fmt::format("{1}set logscale {0}; set {0}range [{2:.8g}:{3:.8g}]; set {0}tics {4}\n", name,
                     log ? "" : "un", low, high, ticks);
}

class Script {
 public:
  explicit Script(const Figure& figure) : figure_(figure) {
    width_ = std::max(kLeastWidth, kPanelWidth * static_cast<double>(figure.columns));
    for (const Panel& panel : figure.panels)
      std::ranges::for_each(panel.series, [&](const Series& series) { add_to_legend(series); });
    if (has_hollow_)
      legend_.emplace_back("bound or unresolved",
                           "with points pt 6 ps 0.8 lw 1.3 lc rgb '#555555'");
    std::istringstream words(figure.draws_title ? figure.title : "");
    for (std::string word; words >> word;) {
      if (title_.empty() ||
          kLetterWidth * static_cast<double>(title_.back().size() + word.size()) > width_)
        title_.emplace_back();
      title_.back() += (title_.back().empty() ? "" : " ") + word;
    }
    top_ = title_height() + 8 +
           (kLegendRow * std::ceil(static_cast<double>(legend_.size()) / legend_columns()));
    height_ = top_ + (kPanelHeight * std::ceil(static_cast<double>(figure.panels.size()) /
                                               static_cast<double>(figure.columns)));
  }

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
if (type eq 'svg') {{ set terminal svg size {1},{2} font 'DejaVu Sans,Ubuntu,sans-serif,12' background 'white' }}
if (type eq 'pdf') {{ set terminal pdfcairo size {1}/96.,{2}/96. font 'Ubuntu,9' fontscale 0.75 pointscale 0.75 linewidth 1.1 }}
if (type eq 'png') {{ set terminal pngcairo size {1}*1.5,{2}*1.5 font 'Ubuntu,9' fontscale 1.5 pointscale 1.5 linewidth 1.5 }}
set output name.'.'.type
set multiplot
{3}unset multiplot
unset output
}}
)",
        literal(figure_.name), width_, height_, body_,
        pipeline::replaced(literal(figure_.caption), {{"`", "’"}, {"@", " at "}}));
    return std::move(files_);
  }

 private:
  [[nodiscard]] double title_height() const {
    return kLegendRow * static_cast<double>(title_.size());
  }
  [[nodiscard]] double legend_columns() const { return std::floor(width_ / kLegendEntry); }

  void add_to_legend(const Series& series) {
    if (series.mark == Mark::measured || series.mark == Mark::points)
      has_hollow_ = has_hollow_ || std::ranges::any_of(series.rows, [](const auto& row) {
                      return row[2] == 0 && std::isfinite(row[1]);
                    });
    if (!series.label.empty() && !std::ranges::contains(legend_, series.label, &Entry::first))
      legend_.emplace_back(series.label, look_of(series));
  }

  /// Each edge is its distance from that of the panel's cell.
  void place(size_t index, double left, double right, double bottom) {
    const double cell = width_ / static_cast<double>(figure_.columns);
    const double x = cell * static_cast<double>(index % figure_.columns);
    const size_t row = index / figure_.columns;
    const double y = height_ - top_ - (kPanelHeight * static_cast<double>(row));
    body_ += fmt::format(
        "set lmargin at screen {:.4f}; set rmargin at screen {:.4f}; set tmargin at screen {:.4f}; "
        "set bmargin at screen {:.4f}\n",
        (x + left) / width_, (x + cell - right) / width_, (y - 32) / height_,
        (y - kPanelHeight + bottom) / height_);
    // Each terminal would put an axis's own label somewhere else, and some off the page.
    const Panel& panel = figure_.panels[index];
    if (panel.x.label.empty()) return;
    body_ += fmt::format(
        "set label {} at screen {:.4f},{:.4f} center; set label {} at screen {:.4f},{:.4f} center "
        "rotate by 90\n",
        literal(panel.x.label), (x + ((left + cell - right) / 2)) / width_,
        (y - kPanelHeight + 15) / height_, literal(panel.y.label), (x + 13) / width_,
        (y - 16 - ((kPanelHeight - bottom) / 2)) / height_);
  }

  void draw(size_t index) {
    const Panel& panel = figure_.panels[index];
    body_ +=
        fmt::format("\nunset key; unset label; set title {} offset 0,-0.6\n", literal(panel.title));
    std::vector<std::string> plots;
    std::array<std::vector<double>, 2> values;
    for (const Series& series : panel.series) {
      if (add_data(panel, series, values))
        plots.push_back(plot_of(series, fmt::format("data index {}", blocks_++)));
    }
    if (panel.image.defined()) {
      const std::string file = fmt::format("{}_image{}.png", figure_.name, index + 1);
      files_[file] = to_png(panel.image, 256);
      plots = {literal(file) + " binary filetype=png with rgbimage"};
    }
    if (plots.empty() || panel.image.defined() || panel.series.front().mark == Mark::cloud) {
      place(index, 20, 20, 12);
      body_ +=
          "unset border; unset tics; unset logscale; set size ratio -1; set autoscale fix\nset "
          "xrange [*:*]; set yrange [*:*]\n";
      if (!panel.image.defined()) body_ += "set xrange [-1.05:1.05]; set yrange [-1.05:1.05]\n";
      if (plots.empty()) body_ += "set label 'no values' at 0,0 center\n";
    } else {
      place(index, 76, 18, 52);
      body_ +=
          "set border 3 lc rgb '#555555'; set size noratio; set tics out nomirror scale 0.6,0 "
          "textcolor rgb 'black'; set xtics offset 0,0.3\n" +
          axis_commands('x', panel.x, values[0], false) +
          axis_commands('y', panel.y, values[1], panel.series.front().mark == Mark::bars);
    }
    body_ += fmt::format("plot {}\n",
                         plots.empty() ? "2" : fmt::to_string(fmt::join(plots, ", \\\n  ")));
  }

  /// Writes the series' finite rows, if it has any, and notes the values that the axes must span.
  bool add_data(const Panel& panel, const Series& series,
                std::array<std::vector<double>, 2>& values) {
    std::string rows;
    for (const auto& [x, y, z] : series.rows) {
      if (!std::isfinite(x + y + z)) continue;
      rows += fmt::format("{:.7g} {:.7g} {:.7g}\n", x, y, z);
      const double half = series.mark == Mark::bars ? z / 2 : 0;
      values[0].insert(values[0].end(), {x - half, x + half});
      values[1].insert(values[1].end(),
                       {y, series.mark == Mark::band || series.mark == Mark::errors ? z : y});
    }
    if (rows.empty()) return false;
    constexpr std::array kThird{"1 if measured", "1 if measured", "unused",   "unused",
                                "upper edge",    "width",         "nearness", "upper end"};
    data_ += fmt::format("# index {}: {} {}\n# {}, {}, {}\n{}\n\n", blocks_, literal(panel.title),
                         literal(series.label), literal(panel.x.label), literal(panel.y.label),
                         kThird.at(static_cast<size_t>(series.mark)), rows);
    return true;
  }

  void draw_heading() {
    body_ += fmt::format(
        "\nunset title; unset label; unset border; unset tics; unset logscale; set size noratio\n"
        "set lmargin at screen 0; set rmargin at screen 1; set tmargin at screen 1; set bmargin at "
        "screen 0\nset key reverse Left samplen 2\n");
    for (size_t i = 0; i < title_.size(); ++i)
      body_ +=
          fmt::format("set label {} at screen 0.5,{:.4f} center noenhanced\n", literal(title_[i]),
                      1 - ((14 + (kLegendRow * static_cast<double>(i))) / height_));
    body_ += "plot [0:1] [0:1] 2 notitle";
    const double columns = std::min(legend_columns(), static_cast<double>(legend_.size()));
    for (size_t i = 0; i < legend_.size(); ++i) {
      const auto position = static_cast<double>(i);
      body_ += fmt::format(
          ", \\\n  keyentry {} title {} at screen {:.4f},{:.4f}", legend_[i].second,
          literal(legend_[i].first),
          0.5 + ((60 + (kLegendEntry * (std::fmod(position, columns) - (columns / 2)))) / width_),
          1 - ((title_height() + 16 + (kLegendRow * std::floor(position / columns))) / height_));
    }
    body_ += '\n';
  }

  /// A label, and how it is drawn.
  using Entry = std::pair<std::string, std::string>;

  const Figure& figure_;
  std::vector<std::string> title_;
  std::vector<Entry> legend_;
  bool has_hollow_ = false;
  double width_ = 0;
  double height_ = 0;
  double top_ = 0;
  size_t blocks_ = 0;
  std::string body_;
  std::string data_;
  std::map<std::string, std::string> files_;
};

}  // namespace

std::map<std::string, std::string> gnuplot_sources(const Figure& figure) {
  return Script(figure).files();
}

}  // namespace dgprobe
