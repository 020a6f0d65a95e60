// An answer for the whole of a data set that came with no model.

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "stages/common/data_artifact.hpp"
#include "stages/lib/geometry/data_dimension.hpp"
#include "stages/lib/numerics/statistics.hpp"
#include "stages/report/data_notes.hpp"
#include "stages/report/html.hpp"
#include "stages/report/pictures.hpp"
#include "stages/report/row_table.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

/// The share of the rows that a finding must have to be put in words.
constexpr double kWorthSaying = 0.05;
constexpr size_t kPictures = 8;

std::string percent(double share) {
  return share > 0 && share < 0.005 ? "<1%" : fmt::format("{:.0f}%", 100 * share);
}

struct Share {
  double all = 0;
  double settled = 0;
};

/// By the dimension.
std::map<double, Share> shares_of(const Selection& found) {
  std::map<double, Share> shares;
  for (const ReportRow& row : found.rows) {
    shares[row.estimate.value].all += 1;
    shares[row.estimate.value].settled += is_measured(row.estimate);
  }
  for (Share& share : std::views::values(shares)) {
    share.all /= static_cast<double>(found.rows.size());
    share.settled /= static_cast<double>(found.rows.size());
  }
  return shares;
}

double settled_share(const Selection& found) {
  return std::ranges::fold_left(
      shares_of(found) | std::views::values | std::views::transform(&Share::settled), 0.0,
      std::plus());
}

std::string middle_half(const Selection& found) {
  const double low = std::round(quantile(found.values(), 0.25));
  const double high = std::round(quantile(found.values(), 0.75));
  return low == high ? fmt::format("{:.0f}", low) : fmt::format("{:.0f} to {:.0f}", low, high);
}

std::string headline(const Selection& found) {
  std::vector<std::string> settled;
  for (const auto& [dimension, share] : shares_of(found)) {
    if (share.settled >= kWorthSaying)
      settled.push_back(fmt::format("{:.0f} at {}", dimension, percent(share.settled)));
  }
  const std::string list = fmt::to_string(fmt::join(settled, ", "));
  if (!settled.empty() && settled_share(found) >= 0.5)
    return fmt::format("The data's dimension is {} of the {} rows probed.", list,
                       fmt::group_digits(found.rows.size()));
  return fmt::format(
      "The dimension is not settled for most of the rows. The median of its best values is {:.0f}, "
      "and the middle half of them are {}.{}",
      median(found.values()), middle_half(found),
      settled.empty() ? "" : fmt::format(" It is settled as {} of the rows.", list));
}

/// At every other level, from the coarsest that is local.
std::string over_scales(const Selection& counts) {
  const std::vector<double> sigmas = counts.along("sigma");
  std::vector<std::string> parts;
  for (const double sigma :
       sigmas | std::views::reverse | std::views::drop(2) | std::views::stride(2))
    parts.push_back(fmt::format("{:.0f} at {:.1g}", counts.where("sigma", sigma).value(), sigma));
  return fmt::format(
      "The finer the scale, the more directions count: {}, where 1 is the data's largest standard "
      "deviation.",
      fmt::join(parts, ", "));
}

/// Why the other rows are not settled, from the commonest reason.
std::vector<std::string> doubts(const Selection& found) {
  std::map<std::string, double> shares;
  for (const ReportRow& row : found.rows) {
    if (row.estimate.status != Status::ok)
      shares[row.estimate.note] += 1 / static_cast<double>(found.rows.size());
  }
  std::vector<std::pair<std::string, double>> sorted(shares.begin(), shares.end());
  std::ranges::stable_sort(sorted, std::greater(), [](const auto& entry) { return entry.second; });
  std::vector<std::string> sentences;
  for (const auto& [note, share] : sorted) {
    if (share >= kWorthSaying)
      sentences.push_back(fmt::format("Not settled at {} of the rows: {}", percent(share), note));
  }
  return sentences;
}

std::string figure(Context& context, const Selection& found, const Selection& counts) {
  Series all{.label = "best value, not settled", .mark = Mark::bars, .style = -1};
  Series settled{.label = "settled", .mark = Mark::bars, .style = 0};
  for (const auto& [dimension, share] : shares_of(found)) {
    if (share.all > share.settled) all.rows.push_back({dimension, 100 * share.all, 0.8});
    if (share.settled > 0) settled.rows.push_back({dimension, 100 * share.settled, 0.8});
  }
  Series band{.mark = Mark::band, .style = 1};
  for (const double sigma : counts.along("sigma")) {
    const std::vector<double> values = counts.where("sigma", sigma).values();
    band.rows.push_back({sigma, quantile(values, 0.25), quantile(values, 0.75)});
  }
  std::vector bars{all, settled};
  std::erase_if(bars, [](const Series& series) { return series.rows.empty(); });
  const double largest = std::ranges::max(found.values());
  return write_figure(
      context,
      {.name = "dimension",
       .title = "The dimension, row by row and over the scale.",
       .caption = "The left panel has the share of the rows with each dimension. The right one "
                  "counts the directions in which nearby rows spread further than a scale, where 1 "
                  "is the data's largest standard deviation. Its line is the median over the rows, "
                  "and its band holds the middle half. A level stretch is a dimension. The count "
                  "rises at fine scales, where there is noise or the network has not learned, and "
                  "a marker is hollow where the network has memorised its rows.",
       .columns = 2,
       .panels = {{.x = {.label = "dimension", .includes = {0, std::max(5.0, largest + 1)}},
                   .y = {.label = "% of the rows", .includes = {0}},
                   .series = bars},
                  {.x = {.label = "scale", .log = true},
                   .y = {.label = "directions", .includes = {0}},
                   .series = {band, counts.curve("sigma", "", 1)}}},
       .draws_title = false});
}

/// Only its header, unless there are several groups.
TextTable group_table(const Context& context, const Selection& found) {
  std::map<std::string, std::string> group_of;
  context.for_each_input("points", [&](const pipeline::InputItem& item) {
    if (const ArtifactReader point = item.open(); point.has_attribute("group"))
      group_of[item.label] = point.attribute<std::string>("group");
  });
  std::map<std::string, Selection> groups;
  for (const ReportRow& row : found.rows) groups[group_of[row.point]].rows.push_back(row);
  TextTable table{{"group", "rows", "median dimension", "middle half", "settled"}};
  if (groups.size() < 2) return table;
  for (const auto& [name, rows] : groups) {
    table.push_back({name, std::to_string(rows.rows.size()), rounded_text(median(rows.values())),
                     middle_half(rows), percent(settled_share(rows))});
  }
  return table;
}

std::string lowest_images(const Context& context, Selection found) {
  std::ranges::stable_sort(found.rows, {}, [](const ReportRow& row) { return row.estimate.value; });
  found.rows.resize(std::min(kPictures, found.rows.size()));
  const Pictures pictures(context,
                          {std::from_range, found.rows | std::views::transform(&ReportRow::point)});
  std::string html;
  for (const ReportRow& row : found.rows)
    html += pictures.input(row.point, marked_text(row.estimate), row.point);
  if (html.empty()) return "";
  return html_element("h2", "The images of the lowest dimension") +
         html_element("p", "They are drawn from the principal axes that were kept.") +
         gallery(html);
}

void write_tables(Context& context, const Selection& found, const TextTable& groups) {
  TextTable dimensions{{"dimension", "share", "ok_share"}};
  for (const auto& [dimension, share] : shares_of(found))
    dimensions.push_back({exact_text(dimension), exact_text(share.all), exact_text(share.settled)});
  pipeline::write_file(context.output_file("dimensions.csv"), to_csv(dimensions));
  if (groups.size() > 1) pipeline::write_file(context.output_file("groups.csv"), to_csv(groups));

  const ArtifactReader data = context.input("data").open();
  TextTable inputs{{"input", "used", "note"}};
  for (const auto& [name, reason] : context.left_out())
    inputs.push_back({name, "no", "it " + reason});
  for (const auto& [name, note] :
       std::views::zip(data.read<std::string>("notes/input"), data.read<std::string>("notes/note")))
    inputs.push_back({name, "yes", note});
  pipeline::write_file(context.output_file("inputs.csv"), to_csv(inputs));
}

std::string paragraphs(const std::vector<std::string>& sentences) {
  std::string html;
  for (const std::string& sentence : sentences) html += html_element("p", sentence);
  return html;
}

void run(Context& context) {
  const RowTable table = RowTable::read(context);
  const Selection found = table.of("lid");
  std::vector findings{headline(found)};
  const Selection counts = table.of("lid_count");
  if (std::ranges::count(found.rows, in_words(Evidence::gradual),
                         [](const ReportRow& row) { return row.estimate.note; }) *
          2 >
      std::ssize(found.rows))
    findings.push_back(over_scales(counts));
  findings.append_range(doubts(found));
  std::vector<std::string> notes = data_notes(context);
  if (std::ssize(found.rows) < context.input("data").open().shape("codes").front()) {
    notes.push_back(
        fmt::format("A sample of {} was probed, without repeats or outliers; the parameter `rows` "
                    "sets its size.",
                    fmt::group_digits(found.rows.size())));
  }
  const TextTable groups = group_table(context, found);
  write_tables(context, found, groups);
  std::string text;
  for (const std::string& sentence : findings) text += to_paragraph(sentence);
  context.print(pipeline::printable(text + to_paragraph(fmt::to_string(fmt::join(notes, " ")))));

  const std::string body =
      html_element("p",
                   "The dimension at a row is the number of independent ways in which the rows "
                   "around it differ. It is 1 for points along a curve and 2 on a sheet, however "
                   "many columns describe them.") +
      html_element("h2", "The answer") + paragraphs(findings) + figure(context, found, counts) +
      (groups.size() > 1 ? html_element("h2", "The groups") + to_html(groups) : "") +
      lowest_images(context, found) + html_element("h2", "The data") + paragraphs(notes) +
      html_element("h2", "How it was found") +
      paragraphs(
          {"A small neural network was trained to remove noise from the rows. Near a row, it "
           "undoes a change that leads away from the data, and keeps one that stays within "
           "it. The dimension is the number of directions that it keeps. Its loss is the "
           "error that it leaves.",
           "A dimension is settled if it stands out over the scales, a second network with other "
           "random draws and half the training finds the same, the rows are many and not "
           "memorised, and the nearest rows do not contradict it. Quote any other value as an "
           "estimate, with its reason.",
           "Rows are counted from 0. "
           "report.csv has each row's dimension, as the quantity lid, with the status ok if "
           "it is settled. dimensions.csv has the shares, and report.h5 has each row's "
           "directions in your own columns."});
  pipeline::write_file(context.output_file("report.html"),
                       html_page("The dimension of the data", body));
}

const Stage stage(
    {
        .name = "data_summary",
        .summary = "The dimensions that `data_lid` found and their shares, the curve over the "
                   "scale, and what would help where they are not settled.",
        .inputs = {{.name = "data", .accepts = "data", .sees_left_out = true},
                   model_input(/*is_run=*/false),
                   {.name = "points", .accepts = "points", .many = true},
                   rows_input()},
        .output = "files",
        .writes = "`report.html`, the figure `dimension`, `dimensions.csv`, `inputs.csv`, and "
                  "`groups.csv` if the rows are in groups.",
    },
    run);

}  // namespace
}  // namespace dgprobe
