// Scores the curve and its peers at two jobs: ranking images by complexity, and telling the model's
// data from other images.

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <ranges>

#include "stages/common/curve_artifact.hpp"
#include "stages/lib/numerics/mahalanobis.hpp"
#include "stages/lib/numerics/order_statistics.hpp"
#include "stages/report/html.hpp"
#include "stages/report/row_table.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

/// For each point, by its label, a value at each of some noise levels.
using Values = std::map<std::string, std::vector<double>>;
using Labels = std::vector<std::string>;

struct Method {
  std::string name;
  Values values;
  bool ranks = false;  ///< Larger is more complex.
  /// 1 if larger is less like the data, −1 if smaller is, and 0 if it does not say.
  double detects = 1;
};

Values values_of(const Selection& selection) {
  Values values;
  for (const ReportRow& row : selection.rows) values[row.point].push_back(row.estimate.value);
  return values;
}

std::vector<double> column(const Values& values, const Labels& labels, size_t level, double sign) {
  return {std::from_range, labels | std::views::transform([&](const std::string& label) {
                             return sign * values.at(label).at(level);
                           })};
}

Values distances(const Values& values, const Labels& reference) {
  const Mahalanobis cloud(
      {std::from_range,
       reference | std::views::transform([&](const auto& label) { return values.at(label); })});
  Values result;
  for (const auto& [label, curve] : values) result[label] = {cloud.distance(curve)};
  return result;
}

std::vector<Method> methods_of(const Context& context, const Labels& reference) {
  const RowTable table = RowTable::read(context);
  Values losses;
  Values surprises;
  context.for_each_input("rows", [&](const pipeline::InputItem& item) {
    if (item.stage != "curve") return;
    const Curve curve{.points = read_curve(item.open()), .map = {}};
    surprises[item.label] = {curve.surprise().value};
    for (const CurvePoint& point : curve.points)
      losses[item.label].push_back(std::log(point.error));
  });
  const Values flipd = values_of(table.of("lid_flipd"));
  return {{.name = "lid_trace, finest level",
           .values = values_of(table.of("lid_trace", table.times("lid_trace").at(0))),
           .ranks = true,
           .detects = 0},
          {.name = "surprise", .values = surprises},
          {.name = "unusual, with a reference", .values = values_of(table.of("unusual"))},
          {.name = "FLIPD, best level", .values = flipd, .ranks = true, .detects = -1},
          {.name = "FLIPD, with a reference", .values = distances(flipd, reference)},
          {.name = "denoising loss, best level", .values = losses, .ranks = true},
          {.name = "denoising loss, with a reference", .values = distances(losses, reference)}};
}

/// The largest over the method's levels.
template <class Score>
Estimate at_best_level(const Method& method, const Score& score) {
  return std::ranges::max(std::views::iota(size_t{0}, method.values.begin()->second.size()) |
                              std::views::transform(score),
                          {}, &Estimate::value);
}

void run(Context& context) {
  std::map<std::string, Labels> groups;
  std::vector<double> sizes;
  context.for_each_input("points", [&](const pipeline::InputItem& item) {
    const ArtifactReader point = item.open();
    const auto group = point.attribute<std::string>("group");
    groups[group].push_back(item.label);
    if (group == context.text("typical"))
      sizes.push_back(static_cast<double>(to_png(read_tensor(point, "x")).size()));
  });
  const auto take = [&](const char* param) {
    auto group = groups.extract(context.text(param));
    if (!group)
      throw InputError(fmt::format("no points are in the group '{}'", context.text(param)));
    return std::move(group.mapped());
  };
  const Labels typical = take("typical");

  TextTable exact{{"method", "task", "points", "score", "stderr"}};
  TextTable brief{{"method", "complexity"}};
  const std::vector<Method> methods = methods_of(context, take("reference"));
  for (const std::filesystem::path group : std::views::keys(groups))
    brief[0].push_back(group.stem());
  for (const Method& method : methods) {
    std::vector<std::string>& cells = brief.emplace_back(brief[0].size());
    cells[0] = method.name;
    const auto add = [&](size_t place, size_t points, const Estimate& score) {
      exact.push_back({method.name, brief[0][place], std::to_string(points),
                       exact_text(score.value), exact_text(score.standard_error)});
      cells[place] = fmt::format("{:.3f}", score.value);
    };
    if (method.ranks) {
      add(1, typical.size(), at_best_level(method, [&](size_t level) {
            return Estimate{.value = spearman(column(method.values, typical, level, 1), sizes)};
          }));
    }
    for (const auto& [i, others] : std::views::enumerate(std::views::values(groups))) {
      if (method.detects == 0) break;
      add(2 + i, others.size(), at_best_level(method, [&](size_t level) {
            return auroc(column(method.values, others, level, method.detects),
                         column(method.values, typical, level, method.detects));
          }));
    }
  }

  const std::string key = fmt::format(
      "Complexity is the Spearman correlation with PNG size, over {} typical images. Each other "
      "column is the AUROC against them. A best level is chosen for each column, with the truth in "
      "hand.\n",
      typical.size());
  pipeline::write_file(context.output_file("uses.csv"), to_csv(exact));
  pipeline::write_file(context.output_file("uses.md"), to_markdown(brief) + "\n" + key);
  context.print(to_columns(brief) + key);
}

const Stage stage(
    {
        .name = "uses_table",
        .summary = "Scores the curve, FLIPD and the denoising loss as measures of complexity, and "
                   "as detectors of each group of points that is not the model's data.",
        .inputs = {{.name = "points", .accepts = "load_points"}, rows_input()},
        .params = {text_param("typical", "", "The group that is like the model's data."),
                   text_param("reference", "",
                              "The group that the peers take as their reference.")},
        .output = "files",
        .writes = "`uses.csv` and `uses.md`.",
    },
    run);

}  // namespace
}  // namespace dgprobe
