// The paper's Table 3: one generated image of each image model.

#include <fmt/format.h>

#include <algorithm>

#include "stages/paper/comparison.hpp"
#include "stages/paper/findings.hpp"

namespace dgprobe {
namespace {

void add_model(Comparison& table, const Findings& model, bool calibrated) {
  const Selection& all = model.all;
  const Selection shares = all.divided_by(model.dimension);
  table.add_row(model.name);
  table.add_text("ambient", all.rows.empty() ? "" : exact_text(model.dimension));
  for (const char* quantity : {"rho", "picard_iters", "alpha_hat", "certified"})
    table.add(quantity, all.of(quantity));
  for (const std::string estimator : {"flipd", "stanczuk", "yeats", "pca"})
    table.add(estimator + "_over_d_t4", shares.of("lid_" + estimator).at(4));
  table.add("yeats_over_d_t300", shares.of("lid_yeats").at(300));
  for (const int64_t t : {2, 300})
    table.add(fmt::format("plateau_t{}", t), all.of("plateau").at(t));
  table.add("kappa_max", all.of("kappa_max"));
  if (!calibrated) {
    table.add("runtime_s_on_a_t4", {});
    return;
  }
  table.add("lid", all.of("lid"));
  for (const int64_t t : {4, 30, 100, 300})
    table.add(fmt::format("lid_count_t{}", t), all.of("lid_count").at(t));
}

void run(Context& context) {
  const bool calibrated = context.boolean("calibrated");
  std::vector<Findings> models;
  for (const std::string name : context.param("expected"))
    models.push_back(
        {.name = name, .settings = "not run, as the model could not be downloaded", .all = {}});
  for (const Findings& found : Findings::read_all(context, "models")) {
    const auto expected = std::ranges::find(models, found.name, &Findings::name);
    (expected != models.end() ? *expected : models.emplace_back()) = found;
  }
  if (models.empty()) throw InputError("'models' names no node");

  Comparison table(context, "table3", "model");
  std::string caption =
      "Each model at the images that it generated, with medians if there are several. A dash was "
      "not run.";
  for (const Findings& model : models) {
    add_model(table, model, calibrated);
    caption += fmt::format(" {}: {}.", model.name, model.settings);
  }
  table.write(
      context,
      {.name = calibrated ? "table3_calibrated" : "table3",
       .title = calibrated ? "Table 3 by the calibrated recipe." : "Table 3. The image models.",
       .caption = caption},
      /*transposed=*/true);
}

const Stage stage(
    {
        .name = "table3",
        .summary = "The paper's Table 3, with the counts that each model was probed with. The "
                   "published values stand only beside a model of the same name.",
        .inputs = {findings_input("models")},
        .params = {{.name = "expected",
                    .type = Type::text,
                    .fallback = Json::array(),
                    .doc = "Models that get an empty column if they are missing.",
                    .list = true},
                   flag("calibrated",
                        "Add `lid` and its curve, and name the files `table3_calibrated`."),
                   published_param()},
        .output = "files",
        .writes = "`table3.csv` with a row for each model, `.md` and `.tex` with a column for "
                  "each, and `table3_details.csv`.",
    },
    run);

}  // namespace
}  // namespace dgprobe
