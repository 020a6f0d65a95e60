// Step 12: the Rips diagrams of a batch X and of Tweedie(X), with a bootstrap band (Fasy et al.,
// 2014).

#include "stages/lib/numerics/persistence.hpp"

#include <fmt/ranges.h>

#include "stages/common/site.hpp"
#include "stages/lib/numerics/statistics.hpp"

namespace dgprobe {
namespace {

/// Dimension 2 takes about n³ in time and memory.
constexpr int64_t kMostPoints = 1500;
constexpr int kTop = 2;
/// Features below this share of the diameter may be single-precision rounding.
constexpr double kRounding = 1e-5;

struct Batch {
  Tensor x;
  Tensor projected;
};

/// The rows are the points of one cloud, or whole samples of the model.
Batch read_batch(const Context& context) {
  const auto model = Model::of(context);
  const Point point{.x = read_tensor(context.input("points").open(), "x")};
  const bool is_cloud = point.x.dim() == 2 && model->fits(point.x.sizes());
  if (!is_cloud && !model->fits(point.x.sizes().slice(1))) {
    throw InputError("persistence takes a point cloud, or samples made with `together: true`");
  }
  if (point.x.size(0) > kMostPoints) {
    throw InputError(
        fmt::format("persistence takes up to {} points, not {}", kMostPoints, point.x.size(0)));
  }
  const Denoiser denoiser = model->denoiser(context, point);
  const int64_t t = context.integer("t");
  const Tensor clean =
      denoiser.schedule().a(t) * point.x.view({is_cloud ? 1 : point.x.size(0), -1});
  return {.x = point.x, .projected = denoiser.project(clean, t).view_as(point.x)};
}

Tensor distance_matrix(const Tensor& rows) { return distances(rows.flatten(1), rows.flatten(1)); }

Tensor to_tensor(const Diagram& diagram) {
  std::vector<double> ends;
  for (const Bar& bar : diagram) ends.insert(ends.end(), {bar.birth, bar.death});
  return at::tensor(ends, at::kDouble).view({std::ssize(diagram), 2});
}

void run(Context& context) {
  const Batch batch = read_batch(context);
  const Tensor matrix = distance_matrix(batch.x);
  const Diagrams plain = diagrams_of(matrix, kTop);
  const Diagrams tweedie = diagrams_of(distance_matrix(batch.projected), kTop);

  const auto resamples = bootstrap_resamples(matrix.size(0), context.integer("resamples"),
                                             stage_random(context).split(batch.x));
  const std::vector<double> spread = bottleneck_spread(matrix, plain, resamples, kTop);
  const auto band_of = [&](const std::vector<double>& moves) {
    return std::max(2 * quantile(moves, context.real("level")),
                    kRounding * matrix.max().item<double>());
  };
  const double band = band_of(spread);
  // Resampling barely moves a diagram, so that band passes noise. Stability makes this one valid.
  const double safe_band = band_of(hausdorff_spread(matrix, resamples));

  const std::array<std::pair<std::string, const Diagrams*>, 2> named{
      {{"", &plain}, {"tweedie_", &tweedie}}};
  std::vector<Measurements::Row> rows{{"band", {.value = band}}};
  for (const auto& [prefix, diagrams] : named) {
    for (size_t k = 0; k <= kTop; ++k) {
      const int64_t features = count_features(diagrams->at(k), band);
      rows.push_back({fmt::format("{}betti_{}", prefix, k),
                      {.value = static_cast<double>(features),
                       .status = ok_if(features == count_features(diagrams->at(k), safe_band))}});
    }
  }
  ArtifactWriter& artifact = write_measurements(context, context.integer("t"), rows);
  for (const auto& [prefix, diagrams] : named) {
    for (size_t k = 0; k <= kTop; ++k) {
      write_tensor(artifact, fmt::format("raw/{}diagram_{}", prefix, k),
                   to_tensor(diagrams->at(k)));
    }
  }
  write_tensor(artifact, "raw/x", batch.x);
  write_tensor(artifact, "raw/tweedie_x", batch.projected);
  artifact.write("raw/resample_distances", spread);
}

const Stage stage(
    {
        .name = "persistence",
        .summary =
            "Step 12. Betti numbers of a cloud or a batch of samples, and of its Tweedie "
            "projection: the "
            "features that outlast the band. A count is `unresolved` unless the wider band from "
            "Hausdorff distances gives the same one.",
        .inputs = site_inputs(),
        .params = site_params({
            timestep("t", "The timestep of the projection."),
            count("resamples", 30, "Bootstrap resamples."),
            real("level", 0.9,
                 "The band is twice this quantile of the bottleneck distance to a resample.", 0, 1),
        }),
        .output = "measurements",
        .writes = "`raw/x` and `raw/diagram_0` to `2` as [birth, death] rows, the same with "
                  "`tweedie_` before "
                  "them, and `raw/resample_distances`.",
        .quantities = {"band", "betti_0", "betti_1", "betti_2", "tweedie_betti_0",
                       "tweedie_betti_1", "tweedie_betti_2"},
        .cost = {.passes = 10, .times = {"resamples"}},
    },
    run);

}  // namespace
}  // namespace dgprobe
