#include "cli/probe.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "pipeline/core/suggest.hpp"
#include "pipeline/run/preflight.hpp"
#include "pipeline/run/progress.hpp"

namespace dgprobe::pipeline {
namespace {

/// The quantities that curve.yaml adds to the calibrated recipe.
constexpr std::array kCalibratedOnly{"surprise", "lid_lhsd_auto"};

std::string name_in(const std::string& assignment) {
  return assignment.substr(0, assignment.find_first_of(" ="));
}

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
  if (experiment.nodes.contains("unusual")) quantities.emplace_back("unusual");
  std::set<std::string> offered;
  Value& report = experiment.nodes.at("report");
  if (experiment.nodes.contains("curve")) offered.insert_range(kCalibratedOnly);
  std::erase_if(report["in"]["rows"].children, [&](const Value& name) {
    const std::string& stage = experiment.nodes.at(name.text)["stage"].text;
    const std::vector<std::string>& gives = find_named(manifest.stages, stage)->quantities;
    offered.insert_range(gives);
    return std::ranges::find_first_of(gives, quantities) == gives.end();
  });
  const Location option = Location::of_option("--quantities");
  for (const std::string& quantity : quantities) {
    if (!offered.contains(quantity)) {
      if (quantity == "unusual") option.fail("`unusual` needs a --reference");
      if (std::ranges::contains(kCalibratedOnly, quantity))
        option.fail(fmt::format("`{}` needs the calibrated recipe", quantity));
      option.fail(
          unknown_name("quantity for this recipe:", quantity, {offered.begin(), offered.end()}));
    }
  }
  experiment.set("report.quantities", Value::literals(quantities, option));
}

bool is_given(const Experiment& experiment, const std::string& param) {
  return experiment.params.at(param).where.line == 0;
}

void add_to_report(Experiment& experiment, const std::string& node) {
  Value& rows = experiment.nodes.at("report")["in"]["rows"];
  rows.children.push_back(Value::literal(node, rows.where));
}

/// `lid_trace` is the curve, unless the user has chosen where to take it. `all` has both.
void connect_curve(Experiment& experiment, const ProbeOptions& options) {
  const auto any_given = [&](std::initializer_list<const char*> params) {
    return std::ranges::any_of(params,
                               [&](const char* name) { return is_given(experiment, name); });
  };
  const auto wants = [&](const char* name) {
    return std::ranges::contains(options.quantities, name);
  };
  const bool has_grid =
      any_given({"lid_grid", "t_low"}) || experiment.params.at("at").text == "clean";
  std::vector<Value>& rows = experiment.nodes.at("report")["in"]["rows"].children;
  std::erase_if(rows, [](const Value& name) { return name.text == "lid_trace"; });
  if (has_grid || wants("all")) add_to_report(experiment, "lid_trace");
  if (!has_grid || wants("all") || wants("surprise") || options.quantities.empty())
    add_to_report(experiment, "curve");
  if (wants("lid_lhsd_auto")) add_to_report(experiment, "lhsd_auto");
  if (!options.reference.empty()) add_to_report(experiment, "unusual");
  if (any_given({"target_error", "target_share", "max_samples"}))
    experiment.set("curve_samples", experiment.params.at("max_samples"));
}

/// A setting that no node reads would otherwise seem to have had its effect.
void mention_unused(const Graph& graph, const std::vector<std::string>& assignments) {
  std::set<std::string> used;
  for (const Node& node : graph) {
    for (const auto& [name, value] : node.given) used.insert(value->where.origin->name);
  }
  for (const std::string& assignment : assignments) {
    const std::string name = name_in(assignment);
    if (!used.contains("--set " + name))
      say(fmt::format("{} has no effect on the default quantities; see --quantities", name));
  }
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
    return name_in(assignment) == "conditions";
  });
  if (conditioned && !options.inputs.empty()) files.push_back(library / "probe/conditions.yaml");
  if (conditioned && !options.reference.empty())
    files.push_back(library / "probe/reference_conditions.yaml");
  Experiment experiment = Experiment::read(files, library);
  if (conditioned) {
    experiment.params["conditions"];
    experiment.set("model.per_point=true");
  }
  return experiment;
}

void set_sources(Experiment& experiment, const ProbeOptions& options,
                 const std::vector<std::string>& assignments) {
  const Location model = Location::of_option("--model");
  if (!options.model.empty()) experiment.set("model", Value::literal(options.model, model));
  if (experiment.params.contains("check"))
    experiment.set("check", Value::literal((fs::path(options.model) / "check").string(), model));
  if (!options.inputs.empty())
    experiment.set("input", Value::literals(options.inputs, Location::of_option("--input")));
  if (!options.reference.empty())
    experiment.set("reference",
                   Value::literals(options.reference, Location::of_option("--reference")));
  // A folder's path would tie the report to where the folder is.
  const std::string name = fs::is_directory(options.model)
                               ? fs::canonical(options.model).filename().string()
                               : options.model;
  if (experiment.nodes.contains("report"))
    experiment.set("report.model_name", Value::literal(name, model));
  for (const std::string& assignment : assignments) experiment.set(assignment);
  // Other models know their shape, and need not be read again when the inputs change.
  if (options.inputs.empty() || options.model.empty() ||
      !fs::exists(fs::path(options.model) / "model.pt"))
    return;
  experiment.set("model.like", experiment.params.at("input"));
  experiment.set("model.dataset", experiment.params.at("dataset"));
  experiment.set("model.columns", experiment.params.at("columns"));
}

/// The files that give `model` and its points `x0`.
std::vector<fs::path> sources_of(const ProbeOptions& options, const fs::path& library) {
  if (options.inputs.empty()) return {library / "probe/samples.yaml"};
  if (options.model.empty()) return {library / "probe/train.yaml", library / "probe/rows.yaml"};
  if (fs::exists(fs::path(options.model) / "row_model.json"))
    return {library / "probe/trained.yaml", library / "probe/rows.yaml"};
  return {library / "probe/files.yaml"};
}

Graph whole_graph(const std::vector<fs::path>& files, const ProbeOptions& options,
                  const std::vector<std::string>& assignments, const Manifest& manifest,
                  const fs::path& library) {
  Experiment experiment = read_with_conditions(files, options, assignments, library);
  set_sources(experiment, options, assignments);
  return subgraph(build_graph(std::move(experiment), manifest), {});
}

}  // namespace

Graph training_graph(const ProbeOptions& options, const std::vector<std::string>& assignments,
                     const Manifest& manifest, const fs::path& library) {
  return whole_graph({library / "probe/save.yaml"}, options, assignments, manifest, library);
}

Graph inversion_graph(const ProbeOptions& options, const std::vector<std::string>& assignments,
                      const Manifest& manifest, const fs::path& library) {
  return whole_graph({library / "probe/invert.yaml"}, options, assignments, manifest, library);
}

Graph probe_graph(const ProbeOptions& options, const std::vector<std::string>& assignments,
                  const Manifest& manifest, const fs::path& library, Session& session) {
  const bool has_curve = options.recipe == ProbeOptions().recipe;
  const bool is_default = has_curve && options.quantities.empty();
  if (!has_curve && !options.reference.empty())
    Location::of_option("--reference").fail("it needs the calibrated recipe");
  std::vector<fs::path> files = sources_of(options, library);
  const bool is_of_rows = files.back().stem() == "rows";
  if (is_of_rows && has_curve && options.reference.empty() &&
      (is_default || options.quantities == std::vector<std::string>{"lid"})) {
    files.push_back(library / "probe/data_report.yaml");
    return whole_graph(files, options, assignments, manifest, library);
  }
  // The data's `lid` replaces the model's.
  if (is_default) files.insert(files.begin(), library / "probe/default.yaml");
  files.insert(files.begin(), recipe_path(options.recipe, library));
  if (has_curve) files.push_back(library / "probe/curve.yaml");
  if (!options.reference.empty()) files.push_back(library / "probe/reference.yaml");
  Experiment experiment = read_with_conditions(files, options, assignments, library);
  set_sources(experiment, options, assignments);
  if (has_curve) connect_curve(experiment, options);
  if (!options.quantities.empty() && !std::ranges::contains(options.quantities, "all"))
    keep_quantities(experiment, options.quantities, manifest);

  // Alone, so that a large folder of inputs is not listed twice.
  Experiment only_model = experiment;
  std::erase_if(only_model.nodes,
                [](const auto& node) { return node.first != "model" && node.first != "data"; });
  if (!options.model.empty()) only_model.nodes.erase("data");
  Graph model = build_graph(std::move(only_model), manifest);
  const Json facts = preflight(model, session).back().facts;
  if (facts.contains("timesteps")) fit_default_grids(experiment, facts["timesteps"]);
  Graph graph = subgraph(build_graph(std::move(experiment), manifest), {"report"});
  if (is_default) mention_unused(graph, assignments);
  return graph;
}

}  // namespace dgprobe::pipeline
