#include <fmt/format.h>

#include "stages/report/selection.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

/// The axes whose values are independent repeats, and not settings.
constexpr std::array kRepeats{"seed", "stream"};

/// One quantity's rows, by their settings other than `axis` and then by their repeat.
std::map<Json, std::map<Json, Selection>> by_setting(const Selection& rows,
                                                     const std::string& axis) {
  // A stage may choose a timestep for each point. It is a setting only if a point has several.
  std::set<std::pair<std::string, Json>> places;
  for (const ReportRow& row : rows.rows) places.emplace(row.point, row.grid);
  const bool by_timestep = axis != "t" && places.size() < rows.rows.size();

  std::map<Json, std::map<Json, Selection>> groups;
  for (const ReportRow& row : rows.rows) {
    Json setting = row.grid;
    if (by_timestep && row.t) setting["t"] = Json::parse(time_text(row.t));
    setting.erase(axis);
    Json repeat = Json::array();
    for (const char* name : kRepeats) {
      repeat.push_back(setting.value(name, Json()));
      setting.erase(name);
    }
    groups[setting][repeat].rows.push_back(row);
  }
  return groups;
}

/// One line of the table.
struct Entry {
  double x;
  std::string quantity;
  Json setting;
  Estimate median;
  std::vector<double> repeats;  ///< The median of each, in order.
};

std::vector<Entry> curve_of(const std::map<Json, Selection>& repeats, const std::string& axis,
                            const Json& setting) {
  Selection all;
  for (const auto& [repeat, part] : repeats) all.rows.append_range(part.rows);
  std::vector<Entry> curve;
  for (const double x : all.along(axis)) {
    std::vector<double> medians;
    for (const auto& [repeat, part] : repeats) {
      if (const double median = part.where(axis, x).value(); !std::isnan(median))
        medians.push_back(median);
    }
    std::ranges::sort(medians);
    curve.push_back({.x = x,
                     .quantity = all.rows.front().quantity,
                     .setting = setting,
                     .median = all.where(axis, x).median(),
                     .repeats = medians});
  }
  return curve;
}

void draw(Panel& panel, const std::vector<Entry>& curve, const Json& setting, int style) {
  Series spread{.mark = Mark::band, .style = style};
  Series line{.label = spaced(pipeline::to_coordinates(setting)), .style = style};
  for (const Entry& entry : curve) {
    line.rows.push_back({entry.x, entry.median.value, is_measured(entry.median)});
    if (entry.repeats.size() > 1)
      spread.rows.push_back({entry.x, entry.repeats.front(), entry.repeats.back()});
  }
  if (!spread.rows.empty()) panel.series.push_back(spread);
  panel.series.push_back(line);
}

TextTable to_table(const std::vector<Entry>& entries, const std::string& axis, bool with_spread) {
  std::set<std::string> others;
  for (const Entry& entry : entries) {
    for (const auto& [name, value] : entry.setting.items()) others.insert(name);
  }
  TextTable table{{axis, "quantity", "median", "status"}};
  table.front().insert(table.front().end(), others.begin(), others.end());
  if (with_spread) table.front().insert(table.front().end(), {"seeds", "lowest", "highest"});
  for (const Entry& entry : entries) {
    auto& line = table.emplace_back(std::vector{exact_text(entry.x), entry.quantity,
                                                exact_text(entry.median.value),
                                                std::string(name_of(entry.median.status))});
    for (const std::string& name : others)
      line.push_back(pipeline::to_plain(entry.setting.value(name, Json(""))));
    if (with_spread && !entry.repeats.empty())
      line.insert(line.end(),
                  {std::to_string(entry.repeats.size()), exact_text(entry.repeats.front()),
                   exact_text(entry.repeats.back())});
    line.resize(table.front().size());
  }
  return table;
}

void run(Context& context) {
  const Selection all{read_rows(context)};
  const std::string axis = context.text("axis");
  const std::vector<std::string> quantities = context.param("quantities");
  Figure figure{
      .name = context.text("name"),
      .title = fmt::format("{} The model is {}.", context.text("title"), context.text("model")),
      .caption = "With several points, these are medians.",
      .columns = std::clamp<size_t>(quantities.size(), 1, 3)};

  std::vector<Entry> entries;
  std::map<Json, int> styles;
  for (const std::string& quantity : quantities) {
    const Selection rows = all.of(quantity);
    if (rows.along(axis).empty())
      throw InputError(fmt::format("no row has '{}' along the axis '{}'", quantity, axis));
    figure.panels.push_back(
        {.x = {.label = spaced(axis), .log = true}, .y = {.label = spaced(quantity), .log = true}});
    for (const auto& [setting, repeats] : by_setting(rows, axis)) {
      const std::vector<Entry> curve = curve_of(repeats, axis, setting);
      if (curve.empty()) continue;
      draw(figure.panels.back(), curve, setting,
           styles.emplace(setting, styles.size()).first->second);
      entries.append_range(curve);
    }
  }
  const bool with_spread =
      std::ranges::any_of(entries, [](const Entry& entry) { return entry.repeats.size() > 1; });
  if (with_spread) figure.caption += " A band runs from the lowest seed's median to the highest's.";
  pipeline::write_file(context.output_file(figure.name + ".csv"),
                       to_csv(to_table(entries, axis, with_spread)));
  publish_figure(context, figure);
}

const Stage stage(
    {
        .name = "ablation",
        .summary =
            "Plots and tabulates some quantities along one axis of the nodes' grids. Each value of "
            "the other axes has its own curve, but `seed` and `stream` give a spread.",
        .inputs = {rows_input()},
        .params =
            {text_param("axis", "t", "A numeric axis."),
             {.name = "quantities", .type = Type::text, .doc = "One for each panel.", .list = true},
             text_param("name", "ablation", "The files' name."),
             text_param("title", "Ablation.", "What the caption starts with."),
             text_param("model", "not named", "What the caption calls the model.")},
        .output = "files",
        .writes = "a `.csv`, and a figure.",
    },
    run);

}  // namespace
}  // namespace dgprobe
