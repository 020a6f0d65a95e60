#include <fmt/ranges.h>

#include "stages/report/selection.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  Figure figure{.name = "figure1",
                .title = "Figure 1. The five shapes.",
                .caption =
                    "Each has its true dimension d and its Betti numbers β₀, β₁, β₂. Nearer points "
                    "are darker.",
                .columns = 3};
  for (const auto& item : context.inputs("clouds")) {
    const ArtifactReader cloud = item.open();
    figure.panels.push_back(cloud_panel(
        fmt::format("{}: d = {}, β = ({})", spaced(class_of(item.label)),
                    cloud.attribute<int64_t>("true_dim"),
                    fmt::join(cloud.read<int64_t>("betti"), ", ")),
        read_tensor(cloud, "x"), class_of(item.label), static_cast<int>(figure.panels.size())));
  }
  publish_figure(context, figure);
}

const Stage stage(
    {
        .name = "figure1",
        .summary = "The paper's Figure 1: each cloud, with its true dimension and Betti numbers.",
        .inputs = {{.name = "clouds", .accepts = "shapes"}},
        .output = "files",
        .writes = kFigureFiles,
    },
    run);

}  // namespace
}  // namespace dgprobe
