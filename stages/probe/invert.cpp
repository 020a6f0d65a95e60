// The whole DDIM chain, inverted step by step (Eq. 2) and then run forward again.

#include <fmt/format.h>

#include "stages/common/site.hpp"
#include "stages/lib/diffusion/inversion.hpp"
#include "stages/lib/numerics/lanczos.hpp"

namespace dgprobe {
namespace {

constexpr std::array kSolvers{"picard", "anderson", "newton"};
constexpr int64_t kLanczosSteps = 200;

/// One point's steps.
struct Chain {
  std::vector<Measurements::Row> rows;
  std::vector<std::string> solvers;
  int64_t passes = 0;
  int64_t unconverged = 0;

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

void write(Context& context, const Site& site, Chain chain, const Tensor& latent,
           const Tensor& reconstruction) {
  const Tensor error = reconstruction - site.x0[0];
  chain.rows.insert(chain.rows.begin(),
                    {{"round_trip_rms", {.value = error.square().mean().sqrt().item<double>()}},
                     {"round_trip_max", {.value = error.abs().max().item<double>()}},
                     {"inversion_passes", {.value = static_cast<double>(chain.passes)}},
                     {"unconverged_steps", {.value = static_cast<double>(chain.unconverged)}}});
  ArtifactWriter& artifact = context.output();
  artifact.set_attribute("passes", chain.passes);
  write_columns(artifact, chain.rows);
  artifact.write("raw/solvers", chain.solvers);
  write_tensor(artifact, "raw/latent", site.shaped(latent));
  write_tensor(artifact, "raw/reconstruction", site.shaped(reconstruction.to(at::kFloat)));
}

Json inspect(const Context& context) {
  const Json& model = context.facts("model");
  if (model.at("conditioned") == true)
    throw InputError("this model depends on the point, so it has no chain to invert");
  ddim_timesteps(model.at("timesteps"), {.steps = context.integer("steps"),
                                         .sampler = {.offset = model.value("steps_offset", 0)}});
  return Json::object();
}

void run(std::span<Context> contexts) {
  const Context& first = contexts.front();
  std::vector<Site> sites;
  std::vector<Tensor> points;
  sites.reserve(contexts.size());
  points.reserve(contexts.size());
  for (const Context& context : contexts) points.push_back(sites.emplace_back(context, 0).x0);
  const Denoiser& denoiser = sites.front().denoiser;
  DdimOptions sampling{.steps = first.integer("steps"),
                       .sampler = sites.front().model->scheduler.sampler};
  // What is clipped cannot be undone.
  sampling.sampler.clip = sampling.sampler.quantile = 0;

  std::vector<Chain> chains(sites.size());
  const auto observe = [&](int64_t t, const InverseStep& step, const Tensor& x,
                           const std::vector<StepSummary>& summaries) {
    for (int64_t i = 0; i < x.size(0); ++i) {
      chains[i].add(t, summaries[i]);
      if (first.boolean("rho"))
        chains[i].rows.emplace_back(
            "rho", spectral_rate(sites[i], x.narrow(0, i, 1), t, step.weight()), t);
    }
    // The first steps take the most passes.
    first.progress(0.8 * std::sqrt(static_cast<double>(chains[0].solvers.size()) /
                                   static_cast<double>(sampling.steps)));
  };
  const InverseOptions options{.tolerance = first.real("tolerance"),
                               .max_passes = first.integer("step_passes"),
                               .accelerate = first.text("solver") == "auto"};
  const Tensor latents =
      ddim_invert(denoiser, at::cat(points), sampling, options, observe).to(at::kFloat);
  const Tensor reconstructions =
      ddim_sample(denoiser, latents.to(at::kDouble), sampling, Random(0),
                  [&](double done) { first.progress(0.8 + (0.2 * done)); });
  for (int64_t i = 0; i < latents.size(0); ++i)
    write(contexts[i], sites[i], std::move(chains[i]), latents[i], reconstructions[i]);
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
