#include <fmt/format.h>

#include "stages/common/arrays.hpp"
#include "stages/report/figure.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  Figure figure{.name = "figure2",
                .title = "Figure 2. Four solvers for one inverted DDIM step.",
                .caption =
                    "The residual at each evaluation of the network, for each guidance scale w. A "
                    "solver stops at the tolerance, or if it diverges.",
                .columns = 2};
  for (const auto& item : context.inputs("solvers")) {
    const ArtifactReader solvers = item.open();
    Panel panel{.title = "w = " + pipeline::to_plain(item.grid.value("guidance", Json(0))),
                .x = {.label = "iteration"},
                .y = {.label = "residual |x − g(x)|", .log = true}};
    double longest = 0;
    for (const auto& [name, label] : {std::pair{"picard", "Picard"},
                                      {"anderson", "Anderson"},
                                      {"nri", "NRI"},
                                      {"gnri", "GNRI"}}) {
      Series series{.label = label, .style = static_cast<int>(panel.series.size())};
      for (const double residual : solvers.read<double>(fmt::format("raw/{}_residuals", name)))
        series.rows.push_back({static_cast<double>(series.rows.size() + 1), residual, 1});
      longest = std::max(longest, series.rows.back()[0]);
      panel.series.push_back(series);
    }
    const auto tolerance = solvers.attribute<double>("tolerance");
    panel.series.push_back({.label = "tolerance",
                            .mark = Mark::dashed,
                            .style = -1,
                            .rows = {{1, tolerance, 0}, {longest, tolerance, 0}}});
    figure.panels.push_back(panel);
  }
  publish_figure(context, figure);
}

const Stage stage(
    {
        .name = "figure2",
        .summary = "The paper's Figure 2: each solver's residuals, for each value of the nodes' "
                   "`guidance` axis.",
        .inputs = {{.name = "solvers", .accepts = "solvers", .many = true}},
        .output = "files",
        .writes = kFigureFiles,
    },
    run);

}  // namespace
}  // namespace dgprobe
