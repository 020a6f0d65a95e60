// Step 12: the Rips diagrams of a batch X and of Tweedie(X), with a bootstrap band (Fasy et al.,
// 2014).

#include "stages/lib/numerics/persistence.hpp"

#include <fmt/ranges.h>

#include "stages/common/projection.hpp"
#include "stages/common/site.hpp"
#include "stages/lib/numerics/statistics.hpp"

namespace dgprobe {
namespace {

/// By the highest dimension k, which takes about n^(k + 1) in time and memory.
constexpr std::array<int64_t, 3> kMostPoints{10'000, 2048, 1024};

/// Features below this share of the diameter may be single-precision rounding.
constexpr double kRounding = 1e-5;

struct Batch {
  Tensor x;
  Projection projected;
};

/// The rows are the points of one cloud, or whole samples of the model.
Batch read_batch(const Context& context) {
  const auto model = Model::of(context);
  const Point point = Point::of(context);
  const bool is_cloud = point.x.dim() == 2 && model->fits(point.x.sizes());
  if (!is_cloud && !model->fits(point.x.sizes().slice(1))) {
    throw InputError("persistence takes a point cloud, or samples made with `together: true`");
  }
  const int64_t most = kMostPoints.at(static_cast<size_t>(context.integer("top")));
  if (point.x.size(0) > most) {
    throw InputError(fmt::format("at this 'top', persistence takes up to {} points, not {}", most,
                                 point.x.size(0)));
  }
  const Denoiser denoiser = model->denoiser(context, point);
  const int64_t t = context.integer("t");
  const Tensor clean =
      denoiser.schedule().a(t) * point.x.view({is_cloud ? 1 : point.x.size(0), -1});
  Batch batch{.x = point.x, .projected = {denoiser, clean, t}};
  batch.projected.x = batch.projected.x.view_as(point.x);
  return batch;
}

Tensor distance_matrix(const Tensor& rows) { return distances(rows.flatten(1), rows.flatten(1)); }

Tensor to_tensor(const Diagram& diagram) {
  std::vector<double> ends;
  for (const Bar& bar : diagram) ends.insert(ends.end(), {bar.birth, bar.death});
  return at::tensor(ends, at::kDouble).view({std::ssize(diagram), 2});
}

Estimate betti_number(const Diagram& diagram, double band, double safe_band, bool band_is_safe) {
  const int64_t features = count_features(diagram, band);
  const Estimate count{.value = static_cast<double>(features)};
  if (band_is_safe)
    return count.provided(false, "more points may show more features", Status::lower_bound);
  return count.provided(features == count_features(diagram, safe_band),
                        "this band passes noise as topology");
}

void run(Context& context) {
  const Batch batch = read_batch(context);
  const auto top = static_cast<int>(context.integer("top"));
  const Tensor matrix = distance_matrix(batch.x);
  const std::array<std::pair<std::string, Diagrams>, 2> named{
      {{"", diagrams_of(matrix, top)},
       {"tweedie_", diagrams_of(distance_matrix(batch.projected.x), top)}}};

  const auto resamples =
      bootstrap_resamples(matrix.size(0), context.integer("resamples"), stage_random(context));
  const auto band_of = [&](const std::vector<double>& moves) {
    return std::max(2 * quantile(moves, context.real("level")),
                    kRounding * matrix.max().item<double>());
  };
  // Resampling barely moves a diagram, so the paper's band passes noise. Hausdorff distances do
  // not.
  const bool safe = context.text("band") == "hausdorff";
  const std::vector<double> hausdorff = hausdorff_spread(matrix, resamples);
  const std::vector<double> spread =
      safe ? hausdorff : bottleneck_spread(matrix, named[0].second, resamples, top);
  const double band = band_of(spread);

  std::vector<Measurements::Row> rows{{"band", {.value = band}}};
  for (const auto& [prefix, diagrams] : named) {
    for (size_t k = 0; std::cmp_less_equal(k, top); ++k) {
      const Estimate betti = betti_number(diagrams.at(k), band, band_of(hausdorff), safe);
      rows.emplace_back(fmt::format("{}betti_{}", prefix, k),
                        prefix.empty() ? betti : batch.projected.backing(betti));
    }
  }
  ArtifactWriter& artifact = write_measurements(context, context.integer("t"), rows);
  for (const auto& [prefix, diagrams] : named) {
    for (size_t k = 0; std::cmp_less_equal(k, top); ++k) {
      write_tensor(artifact, fmt::format("raw/{}diagram_{}", prefix, k), to_tensor(diagrams.at(k)));
    }
  }
  write_tensor(artifact, "raw/x", batch.x);
  write_tensor(artifact, "raw/tweedie_x", batch.projected.x);
  artifact.write("raw/resample_distances", spread);
}

const Stage stage(
    {
        .name = "persistence",
        .summary = "Step 12. Betti numbers of a cloud or a batch of samples, and of its Tweedie "
                   "projection: the features that outlast the band.",
        .inputs = site_inputs(),
        .params = site_params({
            timestep("t", "The timestep of the projection."),
            count("resamples", 30, "Bootstrap resamples."),
            choice("band", {"bottleneck", "hausdorff"},
                   "The distance to a resample. The paper takes that between diagrams; a count is "
                   "then `unresolved` unless the Hausdorff band gives the same. Under that band, "
                   "between the points, a count is a lower bound."),
            real("level", 0.9, "The band is twice this quantile of the distance.", 0, 1),
            count("top", 2, "The highest homology dimension.", 0, 2),
        }),
        .output = "measurements",
        .writes = "`raw/x` and `raw/diagram_0` to `2` as [birth, death] rows, the same with "
                  "`tweedie_` before them, and `raw/resample_distances`.",
        .quantities = {"band", "betti_0", "betti_1", "betti_2", "tweedie_betti_0",
                       "tweedie_betti_1", "tweedie_betti_2"},
        .cost = {.passes = 10, .times = {"resamples"}},
    },
    run);

}  // namespace
}  // namespace dgprobe
