#include "stages/report/selection.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const Selection all{read_rows(context)};
  Panel kappa{
      .title = "Condition number", .x = {.label = "timestep t"}, .y = {.label = "κ", .log = true}};
  Panel rho{.title = "Contraction rate",
            .x = {.label = "timestep t"},
            .y = {.label = "ρ", .includes = {0}}};
  for (const std::string& name : all.classes()) {
    const auto style = static_cast<int>(rho.series.size());
    kappa.series.push_back(all.in_class(name).of("kappa").curve("t", spaced(name), style));
    rho.series.push_back(all.in_class(name).of("rho").curve("t", spaced(name), style));
  }
  publish_figure(
      context,
      {.name = "figure3",
       .title = "Figure 3. Conditioning and contraction along the chain.",
       .caption =
           "Medians over each class's clouds, from the exact Jacobian. A step contracts if ρ < 1.",
       .columns = 2,
       .panels = {kappa, rho}});
}

const Stage stage(
    {
        .name = "figure3",
        .summary = "The paper's Figure 3: κ and ρ over the timesteps, for each class.",
        .inputs = {rows_input()},
        .output = "files",
        .writes = kFigureFiles,
    },
    run);

}  // namespace
}  // namespace dgprobe
