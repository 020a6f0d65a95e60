// The whole DDIM chain, inverted step by step (Eq. 2) and then run forward again.

#include <fmt/format.h>

#include "stages/common/site.hpp"
#include "stages/lib/process/inversion.hpp"
#include "stages/lib/process/step_geometry.hpp"

namespace dgprobe {
namespace {

/// In the order of `Solver`.
constexpr std::array kSolvers{"picard", "anderson", "newton", "noised"};

void add_step(std::vector<Measurements::Row>& rows, int64_t t, const StepSummary& step) {
  const auto solved = [&](double value, Status otherwise) {
    return Estimate{.value = value}.provided(step.converged, "the step did not reach the tolerance",
                                             otherwise);
  };
  rows.emplace_back("step_passes", solved(static_cast<double>(step.passes), Status::lower_bound),
                    t);
  rows.emplace_back("step_residual", solved(step.residual, Status::unresolved), t);
  rows.emplace_back("step_rate",
                    std::isnan(step.rate) ? unresolved("the start was already within the tolerance")
                                          : solved(step.rate, Status::unresolved),
                    t);
}

void write(Context& context, const Site& site, const Inversion& inversion) {
  std::vector<Measurements::Row> rows{
      {"round_trip_rms", {.value = inversion.error}},
      {"round_trip_max",
       {.value = (inversion.reconstruction - site.x0[0]).abs().max().item<double>()}},
      {"inversion_passes", {.value = static_cast<double>(inversion.passes)}},
      {"unconverged_steps", {.value = static_cast<double>(inversion.unconverged_steps())}},
      {"latent_max", {.value = inversion.largest()}},
      {"latent_norm", {.value = euclidean_norm(inversion.latent)}},
      {"latent_rms", {.value = euclidean_norm(inversion.latent) / std::sqrt(site.dimension())}},
      {"latent_typical", {.value = inversion.is_typical() ? 1.0 : 0.0}}};
  ArtifactWriter& artifact = context.output();
  std::vector<std::string> solvers;
  for (const SolvedStep& solved : inversion.steps) {
    add_step(rows, solved.step.t, solved.summary);
    solvers.emplace_back(kSolvers.at(static_cast<size_t>(solved.summary.solver)));
    if (context.boolean("rho"))
      rows.emplace_back("rho", spectral_rate(site.denoiser, solved, site.random), solved.step.t);
    if (is_fragile(site.denoiser, solved.step))
      write_tensor(artifact, fmt::format("raw/t={}/x", solved.step.t),
                   site.shaped(solved.x[0].to(at::kFloat)));
  }
  artifact.set_attribute("passes", inversion.passes);
  artifact.set_attribute("steps", context.integer("steps"));
  artifact.set_attribute("guidance", context.real("guidance"));
  write_columns(artifact, rows);
  artifact.write("raw/solvers", solvers);
  write_tensor(artifact, "raw/latent", site.shaped(inversion.latent));
  write_tensor(artifact, "raw/reconstruction",
               site.shaped(inversion.reconstruction.to(at::kFloat)));
}

Json inspect(const Context& context) {
  const Json& model = context.facts("model");
  if (model.at("conditioned") == true)
    throw InputError("this model depends on the point, so it has no chain to invert");
  if (const double tolerance = context.real("tolerance"); tolerance > 0 && tolerance < 1e-7)
    throw InputError("single precision cannot reach a tolerance below 1e-7");
  const int64_t timesteps = model.at("timesteps");
  const int64_t steps = context.integer("steps");
  const Sampler sampler{.offset = model.value("steps_offset", 0),
                        .spacing = model.value("spacing", Spacing::leading)};
  ddim_steps(timesteps, {.steps = steps, .sampler = sampler});
  const auto end = static_cast<double>(timesteps);
  if (sampler.spacing == Spacing::trailing &&
      end / (end / static_cast<double>(steps)) > static_cast<double>(steps))
    throw InputError(fmt::format(
        "for {} steps with `trailing` timesteps, rounding gives diffusers one step too many, "
        "so it could not decode the latent; take one more or one fewer",
        steps));
  return Json::object();
}

void run(std::span<Context> contexts) {
  const Context& first = contexts.front();
  const Sites batch(contexts);
  const Site& site = batch.sites.front();
  const double tolerance = first.real("tolerance");
  const InversionOptions options{
      .chain = {.steps = first.integer("steps"), .sampler = site.model->scheduler.sampler},
      .tolerance = tolerance > 0 ? std::optional(tolerance) : std::nullopt,
      .step_passes = first.integer("step_passes"),
      .accelerate = first.text("solver") == "auto",
      .keeps_every_point = first.boolean("rho")};
  const std::vector<Inversion> inversions =
      invert(site.denoiser, batch.x0, options, stage_random(first),
             [&](double done) { first.progress(done); });
  for (size_t i = 0; i < inversions.size(); ++i) write(contexts[i], batch.sites[i], inversions[i]);
}

const Stage stage(
    {
        .name = "invert",
        .summary = "Finds a latent that DDIM takes to the point, and measures the round trip.",
        .inputs = site_inputs(),
        .params = site_params({
            count("steps", 50, "DDIM steps, spaced as the model's scheduler spaces them."),
            real("tolerance", 0,
                 "The RMS by which each step may miss. With 0, the latent is typical noise, and as "
                 "exact as that allows."),
            count("step_passes", InverseOptions().max_passes, "The most passes for one step.", 2),
            choice("solver", {"auto", "picard"},
                   "`picard` is the plain iteration, without warm starts."),
            flag("rho", "Also find the spectral ρ = |B|·σ_max at each step's solution."),
        }),
        .output = "measurements",
        .writes = "`raw/latent`, `raw/reconstruction`, each step's `raw/solvers`, and `raw/t=T/x` "
                  "for the steps that may fold.",
        .quantities = {"round_trip_rms", "round_trip_max", "inversion_passes", "unconverged_steps",
                       "latent_max", "latent_norm", "latent_rms", "latent_typical", "step_passes",
                       "step_residual", "step_rate", "rho"},
        .cost = {.passes = 6, .times = {"steps"}},
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
