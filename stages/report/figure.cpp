#include "stages/report/figure.hpp"

#include <cmath>

#include "stages/lib/numerics/histogram.hpp"
#include "stages/report/gnuplot.hpp"
#include "stages/report/html.hpp"
#include "stages/report/image_files.hpp"

namespace dgprobe {

Panel cloud_panel(std::string title, const Tensor& points, const std::string& shape, int style) {
  constexpr double kTurn = 0.25;
  // Each is seen from near its own axis, which for the roll is y.
  const bool is_roll = shape == "swiss_roll";
  const double tilt = is_roll ? 0.15 : 0.7;
  const Tensor centred = (points - points.mean(0)).to(at::kDouble).roll(is_roll ? 1 : 0, 1);
  const Tensor across =
      (centred.select(1, 0) * std::cos(kTurn)) - (centred.select(1, 1) * std::sin(kTurn));
  const Tensor along =
      (centred.select(1, 0) * std::sin(kTurn)) + (centred.select(1, 1) * std::cos(kTurn));
  const Tensor up = (along * std::cos(tilt)) + (centred.select(1, 2) * std::sin(tilt));
  const Tensor nearness = (centred.select(1, 2) * std::cos(tilt)) - (along * std::sin(tilt));
  const Tensor size = at::maximum(across.abs().max(), up.abs().max());
  const std::vector<double> values =
      to_vector(at::stack({across / size, up / size,
                           (nearness - nearness.min()) / (nearness.max() - nearness.min())},
                          1)
                    .index_select(0, nearness.argsort()));
  Series series{.mark = Mark::cloud, .style = style};
  for (size_t i = 0; i < values.size(); i += 3)
    series.rows.push_back({values[i], values[i + 1], values[i + 2]});
  return {.title = std::move(title), .series = {series}};
}

Series histogram_bars(const std::vector<double>& values, int64_t bins, int style) {
  const Histogram histogram(values, bins);
  Series bars{.mark = Mark::bars, .style = style};
  for (const double count : histogram.counts) {
    const double centre = static_cast<double>(bars.rows.size()) + 0.5;
    bars.rows.push_back(
        {histogram.start + (centre * histogram.width), count, 0.9 * histogram.width});
  }
  return bars;
}

std::string write_figure(Context& context, const Figure& figure) {
  if (figure.name.empty() ||
      figure.name.find_first_not_of(
          "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-") != std::string::npos)
    throw InputError("a figure's name may hold only letters, digits, _ and -");
  const Layout layout(figure);
  const Drawing drawing(figure, layout);
  const std::string svg = as_svg(drawing);
  std::map<std::string, std::string> files = gnuplot_sources(figure, layout);
  files.insert({{figure.name + ".svg", svg},
                {figure.name + ".pdf", as_pdf(drawing)},
                {figure.name + ".png", as_png(drawing)}});
  for (const auto& [name, bytes] : files) pipeline::write_file(context.output_file(name), bytes);
  return html_figure(html_image("image/svg+xml", svg, figure.title), figure.title, figure.caption);
}

void publish_figure(Context& context, const Figure& figure) {
  write_exhibit(context, figure.name, write_figure(context, figure));
}

}  // namespace dgprobe
