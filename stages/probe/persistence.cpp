// Step 12: the Rips diagrams of a batch X and of Tweedie(X), with a bootstrap band (Fasy et al.,
// 2014).

#include "stages/lib/numerics/persistence.hpp"

#include <fmt/ranges.h>

#include <chrono>
#include <future>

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
  const auto model = model_of(context);
  const Point point = point_of(context);
  const bool is_cloud = point.x.dim() == 2 && model->fits(point.x.sizes());
  if (!is_cloud && !model->fits(point.x.sizes().slice(1))) {
    throw InputError("persistence takes a point cloud, or samples made with `together: true`");
  }
  const int64_t most = kMostPoints.at(static_cast<size_t>(context.integer("top")));
  if (point.x.size(0) > most) {
    throw InputError(fmt::format("at this 'top', persistence takes up to {} points, not {}", most,
                                 point.x.size(0)));
  }
  const Denoiser denoiser = denoiser_of(context, *model, point, context.real("guidance"));
  const NoiseLevel level = model->process().at(context.integer("t"));
  const Tensor clean = level.a * point.x.view({is_cloud ? 1 : point.x.size(0), -1});
  Batch batch{.x = point.x, .projected = {denoiser, clean, level}};
  batch.projected.x = batch.projected.x.view_as(point.x);
  return batch;
}

Tensor distance_matrix(const Tensor& rows) { return distances(rows.flatten(1), rows.flatten(1)); }

Tensor to_tensor(const Diagram& diagram) {
  std::vector<double> ends;
  for (const Bar& bar : diagram) ends.insert(ends.end(), {bar.birth, bar.death});
  return at::tensor(ends, at::kDouble).view({std::ssize(diagram), 2});
}

/// Finds the diagrams of a known number of matrices. Ripser says nothing while it works, so
/// progress is told from its time on a third of the first one's points.
class DiagramFinder {
 public:
  DiagramFinder(const Context& context, int64_t count)
      : context_(context),
        top_(static_cast<int>(context.integer("top"))),
        count_(static_cast<double>(count)) {}

  Diagrams operator()(const Tensor& matrix) {
    if (done_ == 0) {
      const Clock::time_point start = Clock::now();
      diagrams_of(distances_among(matrix, at::arange(0, matrix.size(0), 3)), top_);
      expected_ = (Clock::now() - start) * std::pow(3, top_ + 1.5);
    }
    const Clock::time_point start = Clock::now();
    std::future<Diagrams> diagrams = std::async(std::launch::async, diagrams_of, matrix, top_);
    while (diagrams.wait_for(std::chrono::milliseconds(250)) != std::future_status::ready)
      context_.progress((done_ + std::min(0.95, (Clock::now() - start) / expected_)) / count_);
    expected_ = Clock::now() - start;
    context_.progress(++done_ / count_);
    return diagrams.get();
  }

 private:
  using Clock = std::chrono::steady_clock;

  const Context& context_;
  int top_;
  double count_;
  double done_ = 0;
  std::chrono::duration<double> expected_{};
};

/// The diagrams of some points and of their projections, by their quantities' prefix, and the band.
struct Topology {
  std::array<std::pair<std::string, Diagrams>, 2> named;
  std::vector<double> spread{};
  double band = 0;
};

/// Sets the band from how far each resample lies.
template <class Spread>
Topology with_band(const Context& context, Topology topology, const Tensor& matrix,
                   const Spread& spread_of) {
  topology.spread = spread_of(
      bootstrap_resamples(matrix.size(0), context.integer("resamples"), stage_random(context)));
  topology.band = std::max(2 * quantile(topology.spread, context.real("level")),
                           kRounding * matrix.max().item<double>());
  return topology;
}

void run(Context& context) {
  const Batch batch = read_batch(context);
  const int64_t top = context.integer("top");
  const Tensor matrix = distance_matrix(batch.x);
  const Tensor projected = distance_matrix(batch.projected.x);
  const Tensor kept = representative_points(matrix);

  const bool as_in_paper = context.text("band") == "bottleneck";
  DiagramFinder find(context, as_in_paper ? 4 + context.integer("resamples") : 2);
  const Tensor among = distances_among(matrix, kept);
  const Topology safe = with_band(
      context,
      {.named = {{{"", find(among)}, {"tweedie_", find(distances_among(projected, kept))}}}}, among,
      [&](const auto& resamples) { return hausdorff_spread(among, resamples); });

  // Resampling barely moves a diagram, so the paper's band passes noise. Hausdorff distances do
  // not.
  Topology chosen = safe;
  if (as_in_paper && kept.size(0) < matrix.size(0))
    chosen.named = {{{"", find(matrix)}, {"tweedie_", find(projected)}}};
  if (as_in_paper) {
    chosen = with_band(context, chosen, matrix, [&](const auto& resamples) {
      std::vector<double> moves;
      moves.reserve(resamples.size());
      for (const Tensor& resample : resamples)
        moves.push_back(
            largest_bottleneck(chosen.named[0].second, find(distances_among(matrix, resample))));
      return moves;
    });
  }
  const auto& [named, spread, band] = chosen;

  std::vector<Measurements::Row> rows{{"band", {.value = band}}};
  for (size_t i = 0; i < named.size(); ++i) {
    const auto& [prefix, diagrams] = named.at(i);
    for (size_t k = 0; std::cmp_less_equal(k, top); ++k) {
      const int64_t features = count_features(diagrams.at(k), band);
      const Estimate betti =
          Estimate{.value = static_cast<double>(features)}
              .provided(false, "more points may show more features", Status::lower_bound)
              .provided(features <= count_features(safe.named.at(i).second.at(k), safe.band),
                        "this band passes noise as topology")
              .provided(features >= count_features(safe.named.at(i).second.at(k), safe.band),
                        "stray points widen this band");
      rows.emplace_back(fmt::format("{}betti_{}", prefix, k),
                        prefix.empty() ? betti : batch.projected.backing(betti));
    }
  }

  ArtifactWriter& artifact =
      write_measurements(context, model_of(context)->process().at(context.integer("t")), rows);
  for (const auto& [prefix, diagrams] : named) {
    for (size_t k = 0; std::cmp_less_equal(k, top); ++k) {
      write_tensor(artifact, fmt::format("raw/{}diagram_{}", prefix, k), to_tensor(diagrams.at(k)));
    }
  }
  write_tensor(artifact, "raw/x", batch.x);
  write_tensor(artifact, "raw/tweedie_x", batch.projected.x);
  write_tensor(artifact, "raw/kept", kept);
  artifact.write("raw/resample_distances", spread);
}

const Stage stage(
    {
        .name = "persistence",
        .summary = "Step 12. Betti numbers of a cloud or a batch of samples, and of its Tweedie "
                   "projection: the features that outlast the band, as lower bounds. It takes up "
                   "to 1,024 points, or with a `top` of 1 or 0 up to 2,048 or 10,000.",
        .inputs = site_inputs(),
        .params = site_params({
            timestep("t", "The timestep of the projection."),
            count("resamples", 30, "Bootstrap resamples."),
            choice("band", {"hausdorff", "bottleneck"},
                   "The distance to a resample. The first is between the points, without repeated "
                   "and stray ones. The paper takes that between diagrams; a count is then "
                   "`unresolved` unless the first gives the same."),
            real("level", 0.9, "The band is twice this quantile of the distance.", 0, 1),
            count("top", 2, "The highest homology dimension.", 0, 2),
        }),
        .output = "measurements",
        .writes = "`raw/x` and `raw/diagram_0` to `2` as [birth, death] rows, the same with "
                  "`tweedie_` before them, `raw/resample_distances`, and in `raw/kept` the indices "
                  "of the points that are neither repeated nor stray.",
        .quantities = {"band", "betti_0", "betti_1", "betti_2", "tweedie_betti_0",
                       "tweedie_betti_1", "tweedie_betti_2"},
        .cost = {.passes = 10, .times = {"resamples"}},
    },
    run);

}  // namespace
}  // namespace dgprobe
