// The headline: one dimension for the point, at a noise level that the spectrum itself chooses.

#include <fmt/format.h>

#include "stages/common/site.hpp"
#include "stages/common/spectral_params.hpp"
#include "stages/lib/geometry/local_dimension.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kDecodedDirections = 8;

void write_levels(ArtifactWriter& artifact, const Site& site, const std::vector<Level>& levels) {
  std::vector<double> times;
  std::vector<double> sigmas;
  std::vector<double> ratios;
  std::vector<double> counts;
  std::vector<int64_t> on_data;
  for (const Level& level : levels) {
    times.push_back(level.noise.t);
    sigmas.push_back(level.noise.sigma);
    ratios.push_back(level.gap.ratio);
    counts.push_back(level.above_gap.value);
    on_data.push_back(level.on_data ? 1 : 0);
    const std::string group = fmt::format("raw/t={:g}", level.noise.t);
    write_spectrum(artifact, group, level.spectrum);
    write_tensor(artifact, group + "/x", site.shaped(level.x[0]));
  }
  write_times(artifact, "raw/t", times);
  artifact.write("raw/sigma", sigmas);
  artifact.write("raw/gap_ratio", ratios);
  artifact.write("raw/above_gap", counts);
  artifact.write("raw/on_data", on_data);
}

void run(Context& context) {
  const Site site(context, 0);
  const DimensionOptions options{.analysis = spectral_options(context),
                                 .curve_target = count_target(context),
                                 .target = {.error = 0.1, .share = context.real("share")},
                                 .directions = context.integer("directions")};
  LocalDimension result = local_dimension(site.denoiser, site.x0, options, site.random,
                                          [&](double fraction) { context.progress(fraction); });

  const Tensor& vectors = result.directions.vectors;
  const bool is_cloud = vectors.defined() && vectors.dim() == 3;
  if (is_cloud && result.lid.status != Status::unresolved) {
    result.lid.note = fmt::format("That is {} for each of {} points. {}",
                                  result.lid.value / static_cast<double>(vectors.size(0)),
                                  vectors.size(0), result.lid.note);
  }
  std::vector<Measurements::Row> rows{{"lid", result.lid, result.at}};
  for (const Level& level : result.levels) rows.emplace_back("lid_count", level.count, level.noise);

  ArtifactWriter& artifact = write_measurements(context, std::nullopt, rows);
  write_levels(artifact, site, result.levels);
  if (!vectors.defined()) return;
  write_tensor(artifact, "raw/tangent_basis", is_cloud ? vectors : site.shaped(vectors));
  write_tensor(artifact, "raw/tangent_values", result.directions.values);
  write_tensor(artifact, "raw/tangent_residuals", result.directions.residuals);
  write_tensor(artifact, "raw/tangent_t",
               site.model->process().continuous ? at::full({}, result.directions_at.t, at::kDouble)
                                                : at::full({}, result.directions_at.index));
  if (const Autoencoder* autoencoder = site.model->autoencoder();
      autoencoder != nullptr && vectors.size(0) > 0) {
    write_tensor(artifact, "raw/tangent_images",
                 autoencoder->decode_directions(site.x0, vectors.slice(0, 0, kDecodedDirections)));
  }
}

const Stage stage(
    {
        .name = "lid",
        .summary =
            "The local intrinsic dimension, with nothing to tune: the number of eigenvalues of (P "
            "+ Pᵀ)/2 above a gap that lasts over several noise levels. With no such gap it is "
            "`unresolved`, and its curve `lid_count` shows how dimension depends on scale.",
        .inputs = site_inputs(),
        .params = site_params(counted({
            real("share", 0.005,
                 "The standard error to aim for, as a share of a dimension that is too large to "
                 "count exactly.",
                 1e-6),
            count("directions", 16,
                  "The leading directions to give, where there is no whole tangent basis.", 0,
                  1000),
        })),
        .output = "measurements",
        .writes =
            "`raw/tangent_basis`, with its `raw/tangent_values`, `raw/tangent_residuals` and "
            "`raw/tangent_t`, and for a model with an autoencoder the first eight as "
            "`raw/tangent_images`. For each level there are `raw/t`, `raw/sigma`, `raw/gap_ratio`, "
            "`raw/above_gap` and `raw/on_data`, and a group like those of `lid_count`.",
        .quantities = {"lid"},
        .cost = {.passes = 7000},
    },
    run);

}  // namespace
}  // namespace dgprobe
