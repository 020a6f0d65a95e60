// The whole DDIM chain, inverted step by step (Eq. 2) and then run forward again.

#include <fmt/format.h>

#include "stages/common/site.hpp"
#include "stages/lib/diffusion/inversion.hpp"
#include "stages/lib/numerics/lanczos.hpp"

namespace dgprobe {
namespace {

constexpr std::array kSolvers{"picard", "anderson", "newton"};
constexpr int64_t kLanczosSteps = 200;

// The sampler can magnify what the steps miss by. A point whose round trip is this many tolerances
// off is solved again,
constexpr double kMostMagnified = 10;
// to a tolerance this many times finer, if single precision allows it,
constexpr double kFiner = 25;
constexpr double kFinestTolerance = 1e-6;
// and with few passes for a step, as that may be out of reach.
constexpr int64_t kFinerPasses = 100;

/// One point's steps.
struct Chain {
  std::vector<Measurements::Row> rows;
  std::vector<std::string> solvers;
  int64_t passes = 0;
  int64_t unconverged = 0;
  Tensor latent;
  Tensor reconstruction;
  double error = 0;  ///< The round trip's RMS.

  void add(int64_t t, const StepSummary& step) {
    const auto solved = [&](double value, Status otherwise) {
      return Estimate{.value = value}.provided(step.converged,
                                               "the step did not reach the tolerance", otherwise);
    };
    rows.emplace_back("step_passes", solved(static_cast<double>(step.passes), Status::lower_bound),
                      t);
    rows.emplace_back("step_residual", solved(step.residual, Status::unresolved), t);
    rows.emplace_back("step_rate",
                      std::isnan(step.rate)
                          ? unresolved("the start was already within the tolerance")
                          : solved(step.rate, Status::unresolved),
                      t);
    solvers.emplace_back(kSolvers.at(static_cast<size_t>(step.solver)));
    passes += step.passes;
    if (!step.converged) ++unconverged;
  }
};

Estimate spectral_rate(const Site& site, const Tensor& x, int64_t t, double weight) {
  const Estimate largest = extremes_by_lanczos(site.denoiser.linearize(x, t), site.random.split(t),
                                               {.steps = kLanczosSteps})
                               .largest.estimate;
  return largest.increasing(std::abs(weight) * largest.value);
}

void write(Context& context, const Site& site, Chain chain) {
  const auto largest = (chain.reconstruction - site.x0[0]).abs().max().item<double>();
  chain.rows.insert(chain.rows.begin(),
                    {{"round_trip_rms", {.value = chain.error}},
                     {"round_trip_max", {.value = largest}},
                     {"inversion_passes", {.value = static_cast<double>(chain.passes)}},
                     {"unconverged_steps", {.value = static_cast<double>(chain.unconverged)}}});
  ArtifactWriter& artifact = context.output();
  artifact.set_attribute("passes", chain.passes);
  write_columns(artifact, chain.rows);
  artifact.write("raw/solvers", chain.solvers);
  write_tensor(artifact, "raw/latent", site.shaped(chain.latent));
  write_tensor(artifact, "raw/reconstruction", site.shaped(chain.reconstruction.to(at::kFloat)));
}

Json inspect(const Context& context) {
  const Json& model = context.facts("model");
  if (model.at("conditioned") == true)
    throw InputError("this model depends on the point, so it has no chain to invert");
  ddim_timesteps(model.at("timesteps"), {.steps = context.integer("steps"),
                                         .sampler = {.offset = model.value("steps_offset", 0)}});
  return Json::object();
}

/// A step counts as converged if it meets the node's tolerance, whatever `options` aim at.
std::vector<Chain> round_trips(const Context& context, std::span<const Site> sites,
                               const InverseOptions& options,
                               const std::function<void(double)>& progress) {
  std::vector<Tensor> points;
  points.reserve(sites.size());
  for (const Site& site : sites) points.push_back(site.x0);
  const Denoiser& denoiser = sites.front().denoiser;
  DdimOptions sampling{.steps = context.integer("steps"),
                       .sampler = sites.front().model->scheduler.sampler};
  // What is clipped cannot be undone.
  sampling.sampler.clip = sampling.sampler.quantile = 0;

  std::vector<Chain> chains(sites.size());
  const auto observe = [&](int64_t t, const InverseStep& step, const Tensor& x,
                           const std::vector<StepSummary>& summaries) {
    for (int64_t i = 0; i < x.size(0); ++i) {
      StepSummary summary = summaries[i];
      summary.converged = summary.converged || summary.residual <= context.real("tolerance");
      chains[i].add(t, summary);
      if (context.boolean("rho"))
        chains[i].rows.emplace_back(
            "rho", spectral_rate(sites[i], x.narrow(0, i, 1), t, step.weight()), t);
    }
    // The first steps take the most passes.
    progress(0.8 * std::sqrt(static_cast<double>(chains[0].solvers.size()) /
                             static_cast<double>(sampling.steps)));
  };
  const Tensor latents =
      ddim_invert(denoiser, at::cat(points), sampling, options, observe).to(at::kFloat);
  const Tensor reconstructions = ddim_sample(denoiser, latents.to(at::kDouble), sampling, Random(0),
                                             [&](double done) { progress(0.8 + (0.2 * done)); });
  for (int64_t i = 0; i < latents.size(0); ++i) {
    chains[i].latent = latents[i];
    chains[i].reconstruction = reconstructions[i];
    chains[i].error = (reconstructions[i] - points[i][0]).square().mean().sqrt().item<double>();
  }
  return chains;
}

/// The better of the two attempts, with the passes of both.
Chain refined(Chain first, const Context& context, const Site& site, InverseOptions options) {
  if (!options.accelerate || first.unconverged > 0 || options.tolerance <= kFinestTolerance ||
      first.error <= kMostMagnified * options.tolerance)
    return first;
  options.tolerance = std::max(options.tolerance / kFiner, kFinestTolerance);
  options.max_passes = std::min(options.max_passes, kFinerPasses);
  Chain second = round_trips(context, {&site, 1}, options, [](double) {}).front();
  first.passes = second.passes = first.passes + context.integer("steps") + second.passes;
  return second.unconverged == 0 && second.error < first.error ? second : first;
}

void run(std::span<Context> contexts) {
  const Context& first = contexts.front();
  std::vector<Site> sites;
  sites.reserve(contexts.size());
  for (const Context& context : contexts) sites.emplace_back(context, 0);
  const InverseOptions options{.tolerance = first.real("tolerance"),
                               .max_passes = first.integer("step_passes"),
                               .accelerate = first.text("solver") == "auto"};
  std::vector<Chain> chains =
      round_trips(first, sites, options, [&](double done) { first.progress(done); });
  for (size_t i = 0; i < chains.size(); ++i)
    write(contexts[i], sites[i], refined(std::move(chains[i]), first, sites[i], options));
}

const Stage stage(
    {
        .name = "invert",
        .summary = "Finds the latent that DDIM takes to the point, with each step solved to a "
                   "tolerance, and measures the round trip.",
        .inputs = site_inputs(),
        .params = site_params({
            count("steps", 50, "DDIM steps, over diffusers' `leading` timesteps."),
            real("tolerance", InverseOptions().tolerance, "The RMS by which each step may miss.",
                 1e-7),
            count("step_passes", InverseOptions().max_passes, "The most passes for one step.", 2),
            choice("solver", {"auto", "picard"},
                   "`picard` is the plain iteration, without warm starts."),
            flag("rho", "Also find the spectral ρ = |B|·σ_max at each step's solution."),
        }),
        .output = "measurements",
        .writes = "`raw/latent`, `raw/reconstruction`, and each step's `raw/solvers`.",
        .quantities = {"round_trip_rms", "round_trip_max", "inversion_passes", "unconverged_steps",
                       "step_passes", "step_residual", "step_rate", "rho"},
        .cost = {.passes = 6, .times = {"steps"}},
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
