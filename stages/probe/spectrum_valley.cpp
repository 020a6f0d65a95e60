// Whether J's singular values fall into two clusters, as those of an ideal denoiser do.

#include "stages/common/declare.hpp"
#include "stages/common/measurements.hpp"
#include "stages/lib/numerics/histogram.hpp"

namespace dgprobe {
namespace {

void run(Context& context) {
  const ArtifactReader spectrum = context.input("spectrum").open();
  const Histogram histogram(to_vector(read_singular_values(spectrum)), context.integer("bins"));
  write_measurements(context, Measurements::read(context.input("spectrum")).level,
                     {{"spectrum_valley", {.value = histogram.deepest_valley()}}});
}

const Stage stage(
    {
        .name = "spectrum_valley",
        .summary = "The deepest valley in the histogram of J's singular values, as a share of the "
                   "lower of the peaks on its two sides. Each side holds a tenth of the values. It "
                   "is 1 for one cluster, and 0 for two that are apart.",
        .inputs = {each("spectrum", "spectrum")},
        .params = {count("bins", 12, "Of equal width.", 3, 1000)},
        .output = "measurements",
        .quantities = {"spectrum_valley"},
    },
    run);

}  // namespace
}  // namespace dgprobe
