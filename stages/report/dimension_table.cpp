// Scores the estimators of dimension against the truth, on each model of the benchmark.

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "stages/report/rows.hpp"
#include "stages/report/text_table.hpp"

namespace dgprobe {
namespace {

/// One estimator's rows for one point, in order of t.
using Curve = std::vector<const ReportRow*>;
/// By the point's label.
using Curves = std::map<std::string, Curve>;
using Truths = std::map<std::string, double>;

struct Score {
  std::string choice;
  double error = 0;  ///< Mean absolute.
  int64_t unresolved = 0;
  double passes = 0;  ///< For each point.
};

/// A value counts whatever its status. No value at all counts as an answer of 0.
template <class Pick>
Score score(std::string choice, const Curves& curves, const Truths& truths, const Pick& pick) {
  Score result{.choice = std::move(choice)};
  const auto points = static_cast<double>(curves.size());
  for (const auto& [point, curve] : curves) {
    const ReportRow row = pick(curve);
    result.error +=
        std::abs((std::isnan(row.estimate.value) ? 0 : row.estimate.value) - truths.at(point)) /
        points;
    result.passes += static_cast<double>(row.passes) / points;
    if (row.estimate.status != Status::ok) ++result.unresolved;
  }
  return result;
}

/// The one timestep that turns out best for all the points, which takes knowing the truth.
Score at_best_timestep(const Curves& curves, const Truths& truths) {
  const Curve& first = curves.begin()->second;
  std::vector<Score> scores;
  scores.reserve(first.size());
  for (size_t i = 0; i < first.size(); ++i) {
    scores.push_back(score(fmt::format("best t = {}", first[i]->t.value_or(0)), curves, truths,
                           [&](const Curve& curve) { return *curve.at(i); }));
  }
  return std::ranges::min(scores, {}, &Score::error);
}

/// Where the curve lies furthest below its chord, as in Kneedle (Satopää et al., 2011). It costs
/// the whole curve.
ReportRow at_knee(const Curve& curve) {
  const auto time = [](const ReportRow* row) { return static_cast<double>(row->t.value_or(0)); };
  ReportRow knee = **std::ranges::min_element(curve, {}, [&](const ReportRow* row) {
    const double along =
        (time(row) - time(curve.front())) / (time(curve.back()) - time(curve.front()));
    return row->estimate.value -
           std::lerp(curve.front()->estimate.value, curve.back()->estimate.value, along);
  });
  knee.passes = 0;
  for (const ReportRow* row : curve) knee.passes += row->passes;
  return knee;
}

std::vector<Score> scores_of(const std::string& quantity, const Curves& curves,
                             const Truths& truths) {
  if (quantity == "lid" || quantity == "lid_lhsd_auto")
    return {score("its own", curves, truths, [](const Curve& curve) { return *curve.front(); })};
  std::vector<Score> scores{at_best_timestep(curves, truths)};
  if (quantity == "lid_flipd") scores.push_back(score("knee", curves, truths, at_knee));
  return scores;
}

void run(Context& context) {
  std::map<std::string, Truths> truths;
  for (const auto& item : context.inputs("points")) {
    truths[item.grid.value("spec", "")][item.label] =
        static_cast<double>(item.open().attribute<int64_t>("true_dim"));
  }
  // The levels that `lid` visits differ from point to point, so its own curve is not scored.
  const std::vector<ReportRow> rows = read_rows(context, /*with_curves=*/false);
  std::map<std::string, std::map<std::string, Curves>> models;
  for (const ReportRow& row : rows)
    models[row.grid.value("spec", "")][row.quantity][row.point].push_back(&row);

  TextTable exact{{"model", "estimator", "timestep", "mean_absolute_error", "points", "not_ok",
                   "passes_per_point"}};
  TextTable brief{
      {"model", "lid", "FLIPD, knee", "FLIPD, best t", "LHSD, its rule", "LHSD, best t"}};
  for (const auto& [model, estimators] : models) {
    std::map<std::string, std::string> cells;
    for (const auto& [quantity, curves] : estimators) {
      for (const Score& result : scores_of(quantity, curves, truths.at(model))) {
        exact.push_back({model, quantity, result.choice, exact_text(result.error),
                         std::to_string(curves.size()), std::to_string(result.unresolved),
                         fmt::format("{:.0f}", result.passes)});
        cells[result.choice == "knee" ? "knee" : quantity] =
            fmt::format("{:.2f} ({:.0f})", result.error, result.passes);
      }
    }
    brief.push_back({model, cells["lid"], cells["knee"], cells["lid_flipd"], cells["lid_lhsd_auto"],
                     cells["lid_lhsd"]});
  }

  const std::string key =
      "Mean absolute error (passes for each point). The best t is chosen with the truth in hand.\n";
  const std::string name = context.text("name");
  pipeline::write_file(context.output_file(name + ".csv"), to_csv(exact));
  pipeline::write_file(context.output_file(name + ".md"), to_markdown(brief) + "\n" + key);
  context.print(to_columns(brief) + key);
}

const Stage stage(
    {
        .name = "dimension_table",
        .summary = "Scores each estimator of dimension on each model, by the nodes' `spec` axis: "
                   "at its best timestep, and FLIPD also at the knee of its curve.",
        .inputs = {{.name = "points", .accepts = "manifold_points", .many = true}, rows_input()},
        .params = {text_param("name", "dimension_benchmark", "The files' name.")},
        .output = "files",
        .writes = "a `.csv` with every estimator, and a `.md` with the headline and its peers.",
    },
    run);

}  // namespace
}  // namespace dgprobe
