#include "stages/report/probe_page.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "stages/report/html.hpp"
#include "stages/report/pictures.hpp"
#include "stages/report/probe_figures.hpp"
#include "stages/report/summary.hpp"

namespace dgprobe {
namespace {

constexpr size_t kMostDescribed = 12;
constexpr size_t kExtremes = 6;
constexpr size_t kMostGroupRows = 60;

/// A few points that stand out.
struct Extreme {
  std::string heading;
  std::string name;  ///< Of their values.
  std::vector<ReportRow> rows;
};

std::vector<Extreme> extremes_of(const RowTable& table, const DataSet& data) {
  std::vector<Extreme> extremes;
  for (const Score& score : data.scores()) {
    for (const bool largest : {false, true}) {
      extremes.push_back(
          {.heading = fmt::format("The {} inputs", score.extremes.at(largest ? 1 : 0)),
           .name = score.name,
           .rows = score.end(largest, kExtremes)});
    }
  }
  if (data.points() >= kManyPoints && table.has_one_grid()) {
    std::vector<ReportRow> errors = table.of("round_trip_rms").rows;
    std::ranges::stable_sort(errors, std::greater(),
                             [](const ReportRow& row) { return row.estimate.value; });
    errors.resize(std::min(kExtremes, errors.size()));
    extremes.push_back(
        {.heading = "The largest round-trip errors", .name = "RMS error", .rows = errors});
  }
  std::erase_if(extremes, [](const Extreme& extreme) { return extreme.rows.empty(); });
  return extremes;
}

std::string extreme_section(const Extreme& extreme, const Pictures& pictures) {
  TextTable table{{"point", extreme.name}};
  std::string images;
  for (const ReportRow& row : extreme.rows) {
    table.push_back({row.point, text_with_error(row.estimate)});
    images += pictures.input(row.point, table.back().back(), row.point);
  }
  return html_element("h3", extreme.heading) + (images.empty() ? to_html(table) : gallery(images));
}

/// The header and the first rows, and a sentence about any others.
std::string start_of(const TextTable& table, size_t most, const char* file) {
  const size_t shown = std::min(table.size(), 1 + most);
  return to_html({table.begin(), table.begin() + static_cast<int64_t>(shown)}) +
         (shown < table.size()
              ? html_element("p", fmt::format("{} has {} more.", file, table.size() - shown))
              : "");
}

std::string group_section(const DataSet& data) {
  if (data.groups().empty()) return "";
  return html_element("h3", "The groups") +
         start_of(data.group_table(/*exact=*/false), kMostGroupRows, "groups.csv") +
         html_element("p",
                      "The AUROC is the chance that a point of the group scores above one of the "
                      "others. At 0.5 the score does not tell them apart.");
}

std::string point_section(PointRows rows, const Pictures& pictures) {
  const std::string& label = rows.front().point;
  const auto [directions, about] = pictures.directions(label);
  std::string html = html_element("h3", title_of(rows.front())) +
                     gallery(pictures.input(label, "The point", "") + pictures.inversion(label) +
                             pictures.map(label) + directions);
  if (!about.empty()) html += html_element("p", about);
  for (const std::string& line : findings_in_words(rows)) html += html_element("p", line);
  TextTable table{{"quantity", "t", "σ/a", "value", "status", "note"}};
  for (const ReportRow& row : rows) {
    table.push_back({row.quantity, time_text(row.t), rounded_text(row.sigma),
                     text_with_error(row.estimate), std::string(name_of(row.estimate.status)),
                     row.estimate.note});
  }
  return html + (findings_in_words(rows).empty() ? "<details open>" : "<details>") +
         html_element("summary", fmt::format("All {} measurements", rows.size())) + to_html(table) +
         "</details>\n";
}

/// If directions were found for some of the points, those are the ones to describe.
size_t points_described(const Context& context) {
  size_t with_directions = 0;
  context.for_each_input("rows", [&](const pipeline::InputItem& item) {
    if (item.stage == "directions") ++with_directions;
  });
  return with_directions > 0 ? std::min(with_directions, kMostDescribed) : kMostDescribed;
}

}  // namespace

void write_probe_page(Context& context, const RowTable& table, const DataSet& data,
                      const TextTable& input_notes) {
  const RowTable::Sections points = table.sections(points_described(context), /*by_grid=*/true);
  const std::vector<Extreme> extremes = extremes_of(table, data);
  std::set<std::string> labels;
  for (const auto& rows : points.first) labels.insert(rows.front().point);
  for (const Extreme& extreme : extremes)
    labels.insert_range(extreme.rows | std::views::transform(&ReportRow::point));
  const Pictures pictures(context, labels);

  std::string body = distribution_figure(context, data);
  for (const Score& score : data.scores()) body += html_element("p", data.sentence(score));
  for (const std::string& line : overall_findings(table)) body += html_element("p", line);
  if (table.has_one_grid()) body += curves_figure(context, table, data);
  if (pictures.are_codes()) {
    body += html_element("p",
                         "This is a latent model. The measurements are of the autoencoder's codes, "
                         "and not of the pixels.");
  }
  body += group_section(data);
  for (const Extreme& extreme : extremes) body += extreme_section(extreme, pictures);
  if (data.points() >= kManyPoints || points.others > 0) {
    body += html_element("h2", points.others > 0
                                   ? fmt::format("The first {} points", points.first.size())
                                   : "Each point");
  }
  for (const auto& rows : points.first) body += point_section(rows, pictures);
  if (input_notes.size() > 1)
    body += html_element("h2", "Inputs") + start_of(input_notes, kMostDescribed, "inputs.csv");
  body += html_element("h2", "How to read this") +
          html_element("p",
                       "Dimension is the number of ways in which a point can change and stay like "
                       "the model's data. It depends on the scale, which is set by the noise σ/a "
                       "that is added. Surprise is the model's error at a point over the error "
                       "that it expects there, and is about 1 on its own data. ± is a standard "
                       "error. ≥ and ≤ mark bounds, and ? a value that its method could not "
                       "resolve. report.csv has every number, and report.h5 the raw data.");
  const std::string model = context.text("model_name");
  pipeline::write_file(
      context.output_file("report.html"),
      html_page(model.empty() ? "dgprobe report" : "The local geometry of " + model, body));
}

}  // namespace dgprobe
