#include <fmt/format.h>

#include "stages/report/selection.hpp"

namespace dgprobe {
namespace {

Panel kappa_panel(const Context& context, const Selection& kappa, const std::string& grid,
                  const char* title) {
  Series curve = kappa.curve("t", "", -1);
  std::erase_if(curve.rows, [&](const auto& row) {
    return !std::ranges::contains(context.param(grid), Json(row[0]));
  });
  return {.title = title,
          .x = timestep_axis(),
          .y = {.label = "κ", .includes = {0}},
          .series = {curve}};
}

void run(Context& context) {
  const Selection all{read_rows(context)};
  const Tensor x = read_tensor(context.inputs("points").front().open(), "x");
  if (x.dim() != 3) throw InputError("this figure is for image models");
  const Selection shares = all.divided_by(static_cast<double>(x.numel()));
  const int64_t t = context.integer("t");

  Panel curves{.title = "Dimension", .x = timestep_axis(), .y = {.label = "estimate ÷ D"}};
  Panel bars{.title = fmt::format("Dimension at t = {}", t),
             .x = {.label = "estimator"},
             .y = {.label = "estimate ÷ D", .includes = {0, 1}}};
  for (const auto& [quantity, name] : {std::pair{"lid_flipd", "FLIPD"},
                                       {"lid_stanczuk", "Stanczuk"},
                                       {"lid_yeats", "Yeats"},
                                       {"lid_pca", "PCA"}}) {
    const auto style = static_cast<int>(curves.series.size());
    curves.series.push_back(shares.of(quantity).curve("t", name, style));
    const Estimate low = shares.of(quantity).at(t).median();
    bars.x.names.emplace_back(name);
    bars.series.push_back({.mark = Mark::points,
                           .style = style,
                           .rows = {{static_cast<double>(style), low.value, is_measured(low)}}});
  }
  publish_figure(
      context,
      {.name = context.text("name"),
       .title = context.text("title") + " The probe of " + context.text("model") + ".",
       .caption = "The first generated image, and medians if there are more, by the paper's "
                  "recipe. A hollow marker is a bound, or a value that its method cannot resolve.",
       .columns = 4,
       .panels = {{.title = "Generated image x_0", .image = x},
                  {.title = "Its Tweedie projection",
                   .image = read_tensor(context.inputs("projected").front().open(), "x")},
                  kappa_panel(context, all.of("kappa"), "kappa_grid", "Condition number"),
                  curves,
                  {.title = "Basins",
                   .x = timestep_axis(),
                   .y = {.label = "count", .includes = {0}},
                   .series = {all.of("basins").curve("t", "", -1)}},
                  kappa_panel(context, all.of("kappa"), "lid_grid", "κ on the dimension grid"),
                  {.title = "Plateau",
                   .x = timestep_axis(),
                   .y = {.label = "Π ÷ D", .includes = {0, 1}},
                   .series = {shares.of("plateau").curve("t", "", -1)}},
                  bars}});
}

const Stage stage(
    {
        .name = "image_figure",
        .summary = "The paper's Figures 6 and 7: the whole probe of one image.",
        .inputs = {{.name = "points", .accepts = "points"},
                   {.name = "projected", .accepts = "tweedie"},
                   rows_input()},
        .params = {text_param("name", "figure6", "The files' name."),
                   text_param("title", "", "What the caption starts with."),
                   text_param("model", "", "What the caption calls the model."),
                   count("t", 4, "The timestep of the last panel.", 0),
                   {.name = "kappa_grid",
                    .doc = "The timesteps of the first panel of κ,",
                    .list = true},
                   {.name = "lid_grid", .doc = "and of the second.", .list = true}},
        .output = "files",
        .writes = kFigureFiles,
    },
    run);

}  // namespace
}  // namespace dgprobe
