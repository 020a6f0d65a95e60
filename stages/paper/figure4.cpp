#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "stages/report/selection.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kBins = 30;

void run(Context& context) {
  std::vector<std::string> classes;
  // By timestep, from the noisiest, and class.
  std::map<int64_t, std::map<std::string, std::vector<double>>, std::greater<>> spectra;
  for (const auto& item : context.inputs("spectra")) {
    const ArtifactReader spectrum = item.open();
    const std::string name = class_of(item.label);
    if (!std::ranges::contains(classes, name)) classes.push_back(name);
    std::ranges::copy(to_vector(read_singular_values(spectrum)),
                      std::back_inserter(spectra[spectrum.attribute<int64_t>("t")][name]));
  }
  Figure figure{.name = "figure4",
                .title = "Figure 4. The singular values of J.",
                .caption =
                    "Each class's clouds together, from the noisiest timestep on the left. An "
                    "ideal denoiser would have one cluster at 0 and one at 1/σ.",
                .columns = spectra.size()};
  for (size_t i = 0; i < classes.size(); ++i) {
    for (auto& [t, by_class] : spectra) {
      figure.panels.push_back(
          {.title = fmt::format("{}, t = {}", spaced(classes[i]), t),
           .x = {.label = "singular value"},
           .y = {.label = "count"},
           .series = {histogram_bars(by_class[classes[i]], kBins, static_cast<int>(i))}});
    }
  }
  publish_figure(context, figure);
}

const Stage stage(
    {
        .name = "figure4",
        .summary = "The paper's Figure 4: histograms of J's singular values, with a row for each "
                   "class and a column for each timestep.",
        .inputs = {{.name = "spectra", .accepts = "spectrum", .many = true}},
        .output = "files",
        .writes = kFigureFiles,
    },
    run);

}  // namespace
}  // namespace dgprobe
