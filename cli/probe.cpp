#include "cli/probe.hpp"

#include <algorithm>
#include <set>

#include "pipeline/core/suggest.hpp"
#include "pipeline/run/preflight.hpp"

namespace dgprobe::pipeline {
namespace {

fs::path recipe_path(const std::string& recipe, const fs::path& library) {
  std::set<std::string> valid;
  for (const fs::path& file : fs::directory_iterator(library / "recipes")) {
    if (file.extension() == ".yaml") valid.insert(file.stem().string());
  }
  if (!valid.contains(recipe)) {
    Location::of_option("--recipe")
        .fail(unknown_name("recipe", recipe, {valid.begin(), valid.end()}));
  }
  return library / "recipes" / (recipe + ".yaml");
}

/// Disconnects from the report the nodes that give none of the quantities.
void keep_quantities(Experiment& experiment, std::vector<std::string> quantities,
                     const Manifest& manifest) {
  // Whoever asks how Picard iteration fares must not take the paper's easy step for the sampler.
  if (experiment.nodes.contains("worst_step") && std::ranges::contains(quantities, "picard_iters"))
    quantities.emplace_back("sampler_converges");
  std::set<std::string> offered;
  Value& report = experiment.nodes.at("report");
  std::erase_if(report["in"]["rows"].children, [&](const Value& name) {
    const std::string& stage = experiment.nodes.at(name.text)["stage"].text;
    const std::vector<std::string>& gives = find_named(manifest.stages, stage)->quantities;
    offered.insert_range(gives);
    return std::ranges::find_first_of(gives, quantities) == gives.end();
  });
  const Location option = Location::of_option("--quantities");
  for (const std::string& quantity : quantities) {
    if (!offered.contains(quantity)) {
      option.fail(
          unknown_name("quantity for this recipe:", quantity, {offered.begin(), offered.end()}));
    }
  }
  experiment.set("report.quantities", Value::literals(quantities, option));
}

/// The recipes' grids are for 1000 timesteps. For a shorter schedule they lose the values beyond
/// its end. A grid that the user gave stays as it is, and so is refused if it does not fit.
void fit_default_grids(Experiment& experiment, int64_t timesteps) {
  for (auto& [name, grid] : experiment.params) {
    if (!name.ends_with("_grid") || grid.where.line == 0) continue;
    std::erase_if(grid.children, [&](const Value& t) { return std::stoll(t.text) >= timesteps; });
  }
}

/// These files of the library, and what gives the points their conditions if the user has any.
Experiment read_with_conditions(std::vector<fs::path> files, const ProbeOptions& options,
                                const std::vector<std::string>& assignments,
                                const fs::path& library) {
  const bool conditioned = std::ranges::any_of(assignments, [](const std::string& assignment) {
    return assignment.substr(0, assignment.find_first_of(" =")) == "conditions";
  });
  if (conditioned && !options.inputs.empty()) files.push_back(library / "probe/conditions.yaml");
  Experiment experiment = Experiment::read(files, library);
  if (conditioned) {
    experiment.params["conditions"];
    experiment.set("model.per_point=true");
  }
  return experiment;
}

void set_sources(Experiment& experiment, const ProbeOptions& options,
                 const std::vector<std::string>& assignments) {
  experiment.set("model", Value::literal(options.model, Location::of_option("--model")));
  if (!options.inputs.empty())
    experiment.set("input", Value::literals(options.inputs, Location::of_option("--input")));
  for (const std::string& assignment : assignments) experiment.set(assignment);
  // Other models know their shape, and need not be read again when the inputs change.
  if (options.inputs.empty() || !fs::exists(fs::path(options.model) / "model.pt")) return;
  experiment.set("model.like", experiment.params.at("input"));
  experiment.set("model.dataset", experiment.params.at("dataset"));
  experiment.set("model.columns", experiment.params.at("columns"));
}

}  // namespace

Graph inversion_graph(const ProbeOptions& options, const std::vector<std::string>& assignments,
                      const Manifest& manifest, const fs::path& library) {
  Experiment experiment =
      read_with_conditions({library / "probe/invert.yaml"}, options, assignments, library);
  set_sources(experiment, options, assignments);
  return subgraph(build_graph(std::move(experiment), manifest), {});
}

Graph probe_graph(const ProbeOptions& options, const std::vector<std::string>& assignments,
                  const Manifest& manifest, const fs::path& library, Session& session) {
  const fs::path points = options.inputs.empty() ? "probe/samples.yaml" : "probe/files.yaml";
  Experiment experiment = read_with_conditions(
      {recipe_path(options.recipe, library), library / points}, options, assignments, library);
  if (!options.quantities.empty()) keep_quantities(experiment, options.quantities, manifest);
  set_sources(experiment, options, assignments);
  Graph model = subgraph(build_graph(experiment, manifest), {"model"});
  const Json facts = preflight(model, session).back().facts;
  if (facts.contains("timesteps")) fit_default_grids(experiment, facts["timesteps"]);
  return subgraph(build_graph(std::move(experiment), manifest), {"report"});
}

}  // namespace dgprobe::pipeline
