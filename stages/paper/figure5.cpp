#include "stages/lib/numerics/statistics.hpp"
#include "stages/report/selection.hpp"

namespace dgprobe {
namespace {

Panel flipd_panel(const Context& context, const std::string& label) {
  Series spread{.label = "10% to 90% of points", .mark = Mark::band, .style = -1};
  Series middle{.label = "median point", .mark = Mark::line, .style = -1};
  for (const auto& item : context.inputs("flipd")) {
    if (item.label != label) continue;
    const ArtifactReader flipd = item.open();
    const auto values = flipd.read<double>("raw/block_flipd");
    const auto t = static_cast<double>(flipd.attribute<int64_t>("t"));
    spread.rows.push_back({t, quantile(values, 0.1), quantile(values, 0.9)});
    middle.rows.push_back({t, median(values), 0});
  }
  if (middle.rows.size() == 1)
    middle = {.label = middle.label,
              .mark = Mark::points,
              .style = -1,
              .rows = {{middle.rows[0][0], middle.rows[0][1], 1}}};
  return {.title = "FLIPD of the projection",
          .x = {.label = "timestep t"},
          .y = {.label = "dimension of a point", .includes = {1, 3}},
          .series = {spread, middle}};
}

Panel diagram_panel(const pipeline::InputItem& item) {
  const ArtifactReader persistence = item.open();
  Panel panel{
      .title = "Diagram of the projection", .x = {.label = "birth"}, .y = {.label = "death"}};
  const double band = Measurements::read(item)["band"].value;
  double last = 0;
  for (int k = 0; persistence.has("raw/tweedie_diagram_" + std::to_string(k)); ++k) {
    const auto ends = to_vector(
        read_tensor(persistence, "raw/tweedie_diagram_" + std::to_string(k), at::kDouble));
    Series bars{.label = "H_" + std::to_string(k), .mark = Mark::points, .style = k};
    for (size_t i = 0; i < ends.size(); i += 2) {
      bars.rows.push_back({ends[i], ends[i + 1], 1});
      if (std::isfinite(ends[i + 1])) last = std::max(last, ends[i + 1]);
    }
    panel.series.push_back(bars);
  }
  panel.series.insert(panel.series.begin(), {.label = "bootstrap band",
                                             .mark = Mark::band,
                                             .style = 4,
                                             .rows = {{0, 0, band}, {last, last, last + band}}});
  return panel;
}

void run(Context& context) {
  Figure figure{
      .name = "figure5",
      .title = "Figure 5. Tweedie's projection, and its dimension and topology.",
      .caption = "Features above the band count. The one component that never dies is not drawn.",
      .columns = 4};
  int style = 0;
  for (const auto& item : context.inputs("persistence")) {
    const ArtifactReader persistence = item.open();
    figure.panels.insert(
        figure.panels.end(),
        {cloud_panel(spaced(class_of(item.label)), read_tensor(persistence, "raw/x"),
                     class_of(item.label), style),
         cloud_panel("Its Tweedie projection", read_tensor(persistence, "raw/tweedie_x"),
                     class_of(item.label), style),
         flipd_panel(context, item.label), diagram_panel(item)});
    ++style;
  }
  publish_figure(context, figure);
}

const Stage stage(
    {
        .name = "figure5",
        .summary = "The paper's Figure 5, with a row for each cloud: the cloud, its Tweedie "
                   "projection, FLIPD at each point of that, and its persistence diagram.",
        .inputs = {{.name = "persistence", .accepts = "persistence"},
                   {.name = "flipd", .accepts = "flipd", .many = true}},
        .output = "files",
        .writes = kFigureFiles,
    },
    run);

}  // namespace
}  // namespace dgprobe
