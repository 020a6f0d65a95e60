// The headline: one dimension for the point, at a noise level that the spectrum itself chooses.

#include <fmt/format.h>

#include "stages/common/curve_artifact.hpp"
#include "stages/common/directions.hpp"
#include "stages/common/model_artifact.hpp"
#include "stages/common/spectral_params.hpp"
#include "stages/lib/geometry/gap_evidence.hpp"
#include "stages/lib/geometry/local_dimension.hpp"

namespace dgprobe {
namespace {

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

/// The passes that the node will take, if an image has no gap and any other point has one.
Json inspect(const Context& context) {
  const std::vector<int64_t> shape = ModelFacts::of(context).shape;
  const int64_t level = std::min<int64_t>(1 + std::abs(c10::multiply_integers(shape)), 250);
  if (context.facts("curve").empty()) return {{"passes", 30 * level}};
  return {{"passes", shape.size() == 3 ? 10 : 3 * level}};
}

bool is_worth_searching(const Context& context, const Site& site) {
  std::vector<CurvePoint> curve = read_curve(context.input("curve").open());
  const std::vector<NoiseLevel> levels = curve_levels(site.model->process(), std::ssize(curve));
  for (auto [point, level] : std::views::zip(curve, levels)) point.level = level;
  return may_have_gap(site.denoiser, site.x0, curve, site.random.split("evidence"));
}

void run(Context& context) {
  const Site site(context, 0);
  const bool is_brief = context.has_input("curve");
  // What it cost includes the curve that it went by.
  const int64_t curve_passes =
      is_brief ? context.input("curve").open().attribute<int64_t>("passes") : 0;
  if (is_brief && !is_worth_searching(context, site)) {
    write_measurements(context, std::nullopt,
                       {{"lid", unresolved("a first look shows no gap in the spectrum")}},
                       curve_passes + passes().total());
    return;
  }
  const DimensionOptions options{.analysis = spectral_options(context),
                                 .curve_target = count_target(context),
                                 .target = {.error = 0.1, .share = context.real("share")},
                                 .directions = context.integer("directions"),
                                 .is_brief = is_brief};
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
  for (const Level& level : result.levels) {
    if (!is_brief) rows.emplace_back("lid_count", level.count, level.noise);
  }

  ArtifactWriter& artifact =
      write_measurements(context, std::nullopt, rows, curve_passes + passes().total());
  if (!is_brief) write_levels(artifact, site, result.levels);
  if (vectors.defined()) write_directions(artifact, site, result.directions, result.directions_at);
}

const Stage stage(
    {
        .name = "lid",
        .summary =
            "The local intrinsic dimension, with nothing to tune: the number of eigenvalues of (P "
            "+ Pᵀ)/2 above a gap that lasts over several noise levels. With no such gap it is "
            "`unresolved`, and its curve `lid_count` shows how dimension depends on scale. Given "
            "the point's `curve`, it is brief: it searches only if that shows a sign of a gap, "
            "stops at the first gap that is beyond doubt, and gives no `lid_count`.",
        .inputs = {model_input(),
                   each("points", "points"),
                   {.name = "curve", .accepts = "curve", .each = true, .optional = true}},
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
            std::string(kDirectionArrays) +
            " Unless it is brief, for each level there are `raw/t`, `raw/sigma`, `raw/gap_ratio`, "
            "`raw/above_gap` and `raw/on_data`, and a group like those of `lid_count`.",
        .quantities = {"lid"},
        .cost = {.alone = true},
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
