#include "stages/report/probe_page.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>

#include "stages/lib/numerics/statistics.hpp"
#include "stages/report/html.hpp"
#include "stages/report/summary.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

/// From this many points on, the page shows their distribution.
constexpr size_t kMany = 8;
constexpr size_t kMostDescribed = 12;
constexpr size_t kExtremes = 6;
constexpr size_t kDirections = 8;
/// Of an eigenvector that is shown, as a share of its eigenvalue.
constexpr double kMostResidual = 0.2;

/// Small pictures of the points, where they are images.
class Pictures {
 public:
  explicit Pictures(const Context& context) {
    for (const auto& item : context.inputs("points")) points_[item.label] = item;
    for (const auto& item : context.inputs("rows")) {
      if (item.stage == "lid") bases_[item.label] = item;
      if (item.stage == "invert") inversions_[item.label] = item;
    }
  }

  [[nodiscard]] std::string input(const std::string& label, const std::string& title,
                                  const std::string& caption) const {
    const Tensor x =
        points_.contains(label) ? shown(points_.at(label).open(), "image", "x") : Tensor();
    return x.defined() && x.dim() == 3 ? thumbnail(x, title, caption) : "";
  }

  [[nodiscard]] bool are_codes() const {
    return !points_.empty() && points_.begin()->second.open().has("image");
  }

  [[nodiscard]] std::string inversion(const std::string& label) const {
    if (!inversions_.contains(label)) return "";
    const ArtifactReader chain = inversions_.at(label).open();
    const Tensor latent = read_tensor(chain, "raw/latent");
    const Tensor decoded = shown(chain, "raw/image", "raw/reconstruction");
    if (decoded.dim() != 3) return "";
    const Tensor standard = latent / chain.attribute<double>("spread");
    return (latent.dim() == 3 ? thumbnail(standard / 3, "Its latent", "from −3 to 3") : "") +
           thumbnail(decoded, "Decoded again", "");
  }

  /// Each is scaled to its own largest value. There is also a sentence about them.
  [[nodiscard]] std::pair<std::string, std::string> directions(const std::string& label) const {
    if (!bases_.contains(label) || !bases_.at(label).open().has("raw/tangent_basis")) return {};
    const ArtifactReader lid = bases_.at(label).open();
    const Tensor basis = shown(lid, "raw/tangent_images", "raw/tangent_basis");
    if (basis.dim() != 4 || basis.size(0) == 0) return {};
    const std::vector<double> values = to_vector(read_tensor(lid, "raw/tangent_values"));
    const std::vector<double> residuals = to_vector(read_tensor(lid, "raw/tangent_residuals"));
    std::string html;
    for (size_t i = 0;
         i < std::min(kDirections, values.size()) && residuals[i] <= kMostResidual * values[i];
         ++i) {
      const Tensor direction = basis[static_cast<int64_t>(i)];
      html += thumbnail(direction / direction.abs().max(), fmt::format("Direction {}", i + 1),
                        fmt::format("λ\u00a0=\u00a0{:.2f}", values[i]));
    }
    if (html.empty())
      return {
          "",
          "The tangent directions did not converge within `max_passes`, so they are not shown."};
    return {
        html,
        fmt::format(
            "The directions are the leading eigenvectors of (P + Pᵀ)/2 at t = {:g}: the changes "
            "to the image that the model keeps at that noise level. Grey is no change.",
            read_tensor(lid, "raw/tangent_t").item<double>())};
  }

 private:
  /// The image of a latent model's code, or else the thing itself.
  static Tensor shown(const ArtifactReader& artifact, const char* decoded, const char* own) {
    return read_tensor(artifact, artifact.has(decoded) ? decoded : own);
  }

  static std::string thumbnail(const Tensor& image, const std::string& title,
                               const std::string& caption) {
    return html_figure(html_image("image/png", to_png(image), title), title, caption);
  }

  std::map<std::string, pipeline::InputItem> points_;
  std::map<std::string, pipeline::InputItem> bases_;
  std::map<std::string, pipeline::InputItem> inversions_;
};

std::string gallery(const std::string& html) {
  return html.empty() ? "" : "<div class=\"gallery\">\n" + html + "</div>\n";
}

std::string curves(Context& context, const Selection& all) {
  Figure figure{.name = "curves",
                .title = "Over the noise level.",
                .caption =
                    "With several points, these are medians, and are hollow unless every point's "
                    "value is a measurement."};
  const bool whole =
      std::ranges::all_of(all.along("t"), [](double t) { return t == std::round(t); });
  const std::string along = whole ? "t" : "sigma";
  const Axis levels = whole ? timestep_axis() : Axis{.label = "noise σ/a", .log = true};
  Panel dimension{.title = "Dimension", .x = levels, .y = {.label = "dimension", .includes = {0}}};
  int style = 0;
  for (const char* quantity :
       {"lid_count", "lid_trace", "lid_yeats", "lid_flipd", "lid_pca", "lid_stanczuk"}) {
    const Series series = all.of(quantity).curve(along, spaced(quantity), style++);
    if (!series.rows.empty()) dimension.series.push_back(series);
  }
  // A logarithmic axis has no place for t = 0.
  if (whole && std::ranges::contains(all.of("lid_count").along("t"), 0)) {
    dimension.x.label = "timestep t + 1";
    for (Series& series : dimension.series) {
      for (auto& row : series.rows) ++row[0];
    }
  }
  if (!dimension.series.empty()) figure.panels.push_back(dimension);
  const auto add = [&](const char* quantity, const char* title, const char* label, const Axis& x) {
    const Series series = all.of(quantity).curve(along, "", -1);
    if (!series.rows.empty())
      figure.panels.push_back(
          {.title = title, .x = x, .y = {.label = label, .log = true}, .series = {series}});
  };
  add("sigma_max", "Largest singular value", "σ_{max}", levels);
  add("kappa", "Condition number", "κ", levels);
  add("plateau", "Plateau", "Π", levels);
  const Axis steps = whole ? Axis{.label = "timestep t"} : levels;
  add("step_rate", "Observed contraction", "rate", steps);
  add("step_passes", "Cost of each step", "passes", steps);
  add("step_residual", "Each step's miss", "residual", steps);
  figure.columns = figure.panels.size() == 4 ? 2 : figure.panels.size();
  return figure.panels.empty() ? "" : html_element("h2", "Curves") + write_figure(context, figure);
}

/// The best estimate of dimension that is a measurement for nine points in ten, at one timestep.
/// Nearer the middle of its timesteps is better, as both ends crowd the points together.
std::pair<Selection, std::string> common_dimension(const Selection& all, size_t points) {
  const auto measured = [&](Selection rows) {
    std::erase_if(rows.rows,
                  [](const ReportRow& row) { return row.estimate.status != Status::ok; });
    return 10 * rows.rows.size() >= 9 * points ? rows : Selection();
  };
  if (const Selection rows = measured(all.of("lid")); !rows.rows.empty()) return {rows, "lid"};
  for (const char* quantity : {"lid_count", "lid_trace", "lid_yeats", "lid_flipd"}) {
    const Selection rows = all.of(quantity);
    std::vector<double> timesteps = rows.along("t");
    std::erase_if(timesteps, [&](double t) { return measured(rows.where("t", t)).rows.empty(); });
    if (timesteps.empty()) continue;
    const double t = timesteps[(timesteps.size() - 1) / 2];
    return {measured(rows.where("t", t)), fmt::format("{} at t = {:g}", quantity, t)};
  }
  return {};
}

std::string distribution(Context& context, const Selection& all, size_t points,
                         const Pictures& pictures) {
  auto [dimensions, name] = common_dimension(all, points);
  if (dimensions.rows.size() < kMany) return "";
  const auto bins = static_cast<int64_t>(std::min(30.0, 2 * std::sqrt(dimensions.rows.size())));
  std::string html =
      html_element("h2", "Across the points") +
      write_figure(context,
                   {.name = "distribution",
                    .title = "The distribution of dimension.",
                    .caption = fmt::format("{} for {} of the {} points. The median is {}.", name,
                                           dimensions.rows.size(), points,
                                           rounded_text(median(dimensions.values()))),
                    .panels = {{.x = {.label = spaced(name)},
                                .y = {.label = "points"},
                                .series = {histogram_bars(dimensions.values(), bins, 0)}}}});
  std::ranges::stable_sort(dimensions.rows, {},
                           [](const ReportRow& row) { return row.estimate.value; });
  if (dimensions.rows.front().estimate.value == dimensions.rows.back().estimate.value) return html;
  for (const char* heading : {"The simplest inputs", "The most complex inputs"}) {
    TextTable table{{"point", name}};
    std::string images;
    for (const ReportRow& row :
         std::span(dimensions.rows).first(std::min(kExtremes, dimensions.rows.size() / 2))) {
      table.push_back({row.point, text_with_error(row.estimate)});
      images += pictures.input(row.point, table.back().back(), row.point);
    }
    html += html_element("h3", heading) + (images.empty() ? to_html(table) : gallery(images));
    std::ranges::reverse(dimensions.rows);
  }
  return html;
}

std::string round_trips(Selection errors, const Pictures& pictures) {
  if (errors.rows.empty()) return "";
  std::ranges::stable_sort(errors.rows, std::greater(),
                           [](const ReportRow& row) { return row.estimate.value; });
  TextTable table{{"point", "RMS error"}};
  std::string images;
  for (const ReportRow& row :
       std::span(errors.rows).first(std::min(kExtremes, errors.rows.size()))) {
    table.push_back({row.point, marked_text(row.estimate)});
    images += pictures.input(row.point, table.back().back(), row.point);
  }
  return html_element("h2", "The largest round-trip errors") +
         (images.empty() ? to_html(table) : gallery(images));
}

std::string point_section(PointRows rows, const Pictures& pictures) {
  const std::string& label = rows.front().point;
  std::string html = html_element("h3", title_of(rows.front()));
  for (const std::string& line : findings_in_words(rows)) html += html_element("p", line);
  const auto [directions, about] = pictures.directions(label);
  html += gallery(pictures.input(label, "The point", "") + pictures.inversion(label) + directions);
  if (!about.empty()) html += html_element("p", about);
  TextTable table{{"quantity", "t", "value", "status", "note"}};
  for (const ReportRow& row : rows) {
    table.push_back({row.quantity, time_text(row.t), text_with_error(row.estimate),
                     std::string(name_of(row.estimate.status)), row.estimate.note});
  }
  return html + (findings_in_words(rows).empty() ? "<details open>" : "<details>") +
         html_element("summary", fmt::format("All {} measurements", rows.size())) + to_html(table) +
         "</details>\n";
}

}  // namespace

void write_probe_page(Context& context, const Selection& all, const TextTable& input_notes) {
  std::vector<ReportRow> rows = all.rows;
  const std::vector<PointRows> points = by_point(rows);
  const Pictures pictures(context);
  std::set<std::string> labels;
  bool one_grid = true;
  for (const ReportRow& row : rows) {
    if (!row.quantity.starts_with("band") && !row.quantity.contains("betti"))
      labels.insert(row.point);
    one_grid = one_grid && row.grid == rows.front().grid;
  }

  std::string body =
      html_element("p",
                   "What the model has learned near each point. ± is a standard error. ≥ and ≤ "
                   "mark bounds, and ? a value that its method could not resolve. report.csv has "
                   "every number, and report.h5 the raw data.");
  if (pictures.are_codes()) {
    body += html_element("p",
                         "This is a latent model. The measurements are of the autoencoder's codes, "
                         "and not of the pixels.");
  }
  for (const std::string& line : overall_findings(all.rows)) body += html_element("p", line);
  if (input_notes.size() > 1) {
    const size_t shown = std::min(input_notes.size(), 1 + kMostDescribed);
    body += html_element("h2", "Inputs") +
            to_html({input_notes.begin(), input_notes.begin() + static_cast<int64_t>(shown)});
    if (shown < input_notes.size())
      body += html_element("p", fmt::format("inputs.csv has {} more.", input_notes.size() - shown));
  }
  if (one_grid && labels.size() >= kMany) body += round_trips(all.of("round_trip_rms"), pictures);
  // Medians over other axes than t would mix different settings.
  if (one_grid && labels.size() >= kMany)
    body += distribution(context, all, labels.size(), pictures);
  body += html_element("h2", points.size() > kMostDescribed
                                 ? fmt::format("The first {} points", kMostDescribed)
                                 : "Summary");
  for (const PointRows& point : std::span(points).first(std::min(kMostDescribed, points.size())))
    body += point_section(point, pictures);
  if (one_grid) body += curves(context, all);
  pipeline::write_file(context.output_file("report.html"), html_page("dgprobe report", body));
}

}  // namespace dgprobe
