// The sampler's whole chain, inverted step by step (Eq. 2) and then run forward again.

#include <fmt/format.h>

#include "stages/common/model_artifact.hpp"
#include "stages/common/site.hpp"
#include "stages/lib/process/inversion.hpp"
#include "stages/lib/process/step_geometry.hpp"

namespace dgprobe {
namespace {

/// In the order of `Solver`.
constexpr std::array kSolvers{"picard", "anderson", "newton", "noised"};

void add_step(std::vector<Measurements::Row>& rows, const NoiseLevel& t, const StepSummary& step) {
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
  const double norm = euclidean_norm(inversion.standard_latent());
  std::vector<Measurements::Row> rows{
      {"round_trip_rms", {.value = inversion.error}},
      {"round_trip_max",
       {.value = (inversion.reconstruction - site.x0[0]).abs().max().item<double>()}},
      {"inversion_passes", {.value = static_cast<double>(inversion.passes)}},
      {"unconverged_steps", {.value = static_cast<double>(inversion.unconverged_steps())}},
      {"latent_max", {.value = inversion.largest()}},
      {"latent_norm", {.value = norm}},
      {"latent_rms", {.value = norm / std::sqrt(site.dimension())}},
      {"latent_typical", {.value = inversion.is_typical() ? 1.0 : 0.0}}};
  ArtifactWriter& artifact = context.output();
  if (const Autoencoder* autoencoder = site.model->autoencoder()) {
    const Tensor image = read_tensor(context.input("points").open(), "image");
    const Tensor decoded =
        autoencoder->decode(at::stack({inversion.reconstruction.to(at::kFloat), site.x0[0]}));
    const std::vector<double> errors =
        to_vector((decoded - image).flatten(1).square().mean(1).sqrt());
    rows.emplace_back("image_round_trip_rms", Estimate{.value = errors[0]});
    rows.emplace_back("autoencoder_rms", Estimate{.value = errors[1]});
    write_tensor(artifact, "raw/image", decoded[0]);
  }
  std::vector<std::string> solvers;
  for (const SolvedStep& solved : inversion.steps) {
    add_step(rows, solved.step.from, solved.summary);
    solvers.emplace_back(kSolvers.at(static_cast<size_t>(solved.summary.solver)));
    if (context.boolean("rho"))
      rows.emplace_back("rho", spectral_rate(site.denoiser, solved, site.random), solved.step.from);
    if (is_fragile(solved.step))
      write_tensor(artifact, fmt::format("raw/t={:g}/x", solved.step.from.t),
                   site.shaped(solved.x[0].to(at::kFloat)));
  }
  artifact.set_attribute("passes", inversion.passes);
  artifact.set_attribute("spread", inversion.steps.back().step.from.spread());
  artifact.set_attribute("steps", context.integer("steps"));
  artifact.set_attribute("guidance", context.real("guidance"));
  write_columns(artifact, rows);
  artifact.write("raw/solvers", solvers);
  write_tensor(artifact, "raw/latent", site.shaped(inversion.latent));
  write_tensor(artifact, "raw/reconstruction",
               site.shaped(inversion.reconstruction.to(at::kFloat)));
}

Json inspect(const Context& context) {
  const ModelFacts model = ModelFacts::of(context);
  if (model.needs_point)
    throw InputError("this model depends on the point, so it has no chain to invert");
  if (const double tolerance = context.real("tolerance"); tolerance > 0 && tolerance < 1e-7)
    throw InputError("single precision cannot reach a tolerance below 1e-7");
  const int64_t steps = context.integer("steps");
  if (!model.continuous) {
    std::ignore = Process{.schedule = Schedule::linear(model.timesteps, 0.5, 0.5),
                          .sampler = {.offset = model.steps_offset, .spacing = model.spacing}}
                      .chain(steps);
  }
  const auto end = static_cast<double>(model.timesteps);
  if (model.spacing == Spacing::trailing &&
      end / (end / static_cast<double>(steps)) > static_cast<double>(steps))
    throw InputError(fmt::format(
        "for {} steps with `trailing` timesteps, rounding gives diffusers one step too many, "
        "so it could not decode the latent; take one more or one fewer",
        steps));
  return Json::object();
}

void invert_together(std::span<Context> contexts) {
  const Context& first = contexts.front();
  const Sites batch(contexts);
  const Site& site = batch.sites.front();
  const double tolerance = first.real("tolerance");
  const InversionOptions options{
      .steps = first.integer("steps"),
      .tolerance = tolerance > 0 ? std::optional(tolerance) : std::nullopt,
      .step_passes = first.integer("step_passes"),
      .accelerate = first.text("solver") == "auto",
      .keeps_every_point = first.boolean("rho")};
  const std::vector<Inversion> inversions =
      invert(site.denoiser, batch.x0, options, stage_random(first),
             [&](double done) { first.progress(done); });
  for (size_t i = 0; i < inversions.size(); ++i) write(contexts[i], batch.sites[i], inversions[i]);
}

void run(std::span<Context> contexts) { Sites::by_condition(contexts, invert_together); }

const Stage stage(
    {
        .name = "invert",
        .summary = "Finds a latent that the model's sampler takes to the point, and measures the "
                   "round trip.",
        .inputs = site_inputs(),
        .params = site_params({
            count(
                "steps", 50,
                "Steps of DDIM or of Euler's method, spaced as the model's scheduler spaces them."),
            real("tolerance", 0,
                 "The RMS by which each step may miss. With 0, the latent is typical noise, and as "
                 "exact as that allows."),
            count("step_passes", InverseOptions().max_passes, "The most passes for one step.", 2),
            choice("solver", {"auto", "picard"},
                   "`picard` is the plain iteration, without warm starts."),
            flag("rho", "Also find the spectral ρ = |B|·σ_max at each step's solution."),
        }),
        .output = "measurements",
        .writes = "`raw/latent`, `raw/reconstruction` and any decoded `raw/image`, each step's "
                  "`raw/solvers`, and `raw/t=T/x` "
                  "for the steps that may fold.",
        .quantities = {"round_trip_rms", "round_trip_max", "image_round_trip_rms",
                       "autoencoder_rms", "inversion_passes", "unconverged_steps", "latent_max",
                       "latent_norm", "latent_rms", "latent_typical", "step_passes",
                       "step_residual", "step_rate", "rho"},
        .cost = {.passes = 6, .times = {"steps"}},
    },
    run, inspect);

}  // namespace
}  // namespace dgprobe
