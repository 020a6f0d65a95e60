#include "cli/options.hpp"

#include <fmt/ranges.h>
#include <sched.h>

#include <CLI/CLI.hpp>

#include "pipeline/core/error.hpp"
#include "pipeline/core/memory.hpp"
#include "pipeline/core/suggest.hpp"
#include "pipeline/core/units.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr int kMostCores = 1024;

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

CLI::Validator in_units(std::optional<int64_t> (*parse)(const std::string&),
                        const std::string& example) {
  return {[=](std::string& text) {
            const std::optional<int64_t> value = parse(text);
            if (!value) return fmt::format("'{}' is not written as in {}", text, example);
            text = std::to_string(*value);
            return std::string();
          },
          ""};
}

void add_store(CLI::App& command, Arguments& arguments) {
  command.add_option("--store", arguments.run.store, "The cache")
      ->type_name("DIR")
      ->default_val(".dgprobe");
}

void add_cores(CLI::App& command, RunOptions& run) {
  command.add_option("-j,--jobs", run.cores, "Cores to use")
      ->check(CLI::Range(1, kMostCores))
      ->default_val(available_cores());
}

void add_settings(CLI::App& command, Arguments& arguments) {
  command
      .add_option_function<std::vector<std::string>>(
          "--set",
          [&](const std::vector<std::string>& given) { arguments.assignments.append_range(given); },
          "Override a parameter, or one node's, with a YAML value")
      ->type_name("[NODE.]NAME=VALUE")
      ->allow_extra_args(false);
}

CLI::Option* add_experiment(CLI::App& command, Arguments& arguments) {
  command.add_option("--only", arguments.run.only, "Just this node, and what it needs")
      ->type_name("NODE")
      ->allow_extra_args(false);
  return command.add_option("experiment", arguments.run.experiment, "The YAML file")
      ->type_name("FILE");
}

void add_run_options(CLI::App& command, Arguments& arguments) {
  RunOptions& run = arguments.run;
  add_settings(command, arguments);
  command.add_option("--out", run.out, "Where the results go")
      ->type_name("DIR")
      ->default_val("out");
  add_store(command, arguments);
  add_cores(command, run);
  command
      .add_option("--device", run.device,
                  "Where the network runs; by default on the GPUs, if PyTorch has any")
      ->check(CLI::IsMember({"cpu", "cuda"}));
  command.add_option("--executor", run.executor, "Where the nodes run")
      ->check(CLI::IsMember({"local", "slurm"}))
      ->capture_default_str();
  command
      .add_option("--memory", run.memory,
                  "The workers' budget; by default 80% of what the machine or container has")
      ->type_name("SIZE")
      ->transform(in_units(
          [](const std::string& text) {
            return parse_size(text) >= kMebibyte ? parse_size(text) : std::nullopt;
          },
          "8G"));
  command
      .add_option_function<std::string>(
          "--precision",
          [&](const std::string& name) { arguments.assignments.push_back("precision=" + name); },
          "bf16 makes sampled traces quicker, on a processor with AVX512-BF16")
      ->check(CLI::IsMember({"fp32", "bf16"}));
  command.add_flag("--dry-run", run.dry_run,
                   "Check everything, list what would run, and estimate its cost");
  command.add_flag("--json", arguments.json, "Print each node's state as one JSON object");
}

CLI::Option* add_model(CLI::App& command, ProbeOptions& options) {
  command
      .add_option("--prompt", options.prompts,
                  "For a diffusers pipeline: one for all the inputs, or one for each")
      ->type_name("TEXT")
      ->allow_extra_args(false);
  return command
      .add_option("--model", options.model,
                  "A diffusers folder, a Hugging Face name, a folder that `train` wrote, or one "
                  "with an exported model.pt2 or a TorchScript model.pt")
      ->type_name("MODEL");
}

CLI::Option* add_inputs(CLI::App& command, ProbeOptions& options, const std::string& more) {
  return command
      .add_option("--input", options.inputs,
                  "Images, arrays, tables or clouds, or folders of them" + more)
      ->type_name("PATH");
}

void add_inversion_options(CLI::App& command, Arguments& arguments) {
  add_model(command, arguments.probe)->required();
  add_inputs(command, arguments.probe, "")->required();
  const auto sets = [&](const std::string& name) {
    return [&, name](const std::string& value) {
      arguments.assignments.push_back(name + "=" + value);
    };
  };
  command.add_option_function<std::string>("--steps", sets("steps"), "Steps of the sampler")
      ->type_name("N")

      ->default_str("50");
  command
      .add_option_function<std::string>(
          "--tolerance", sets("tolerance"),
          "The RMS by which each step may miss, such as 5e-5; without it, the latent is typical "
          "noise and as exact as that allows")
      ->type_name("X");
  command.add_flag_callback(
      "--rho", [&] { arguments.assignments.emplace_back("rho=true"); },
      "Also find each step's spectral ρ, for about ten times the passes");
}

void add_probe_options(CLI::App& command, ProbeOptions& options) {
  add_model(command, options);
  add_inputs(command, options, "; without it, a sample of the model");
  command
      .add_option("--reference", options.reference,
                  "Typical points of your own, from which each input's distance is scored")
      ->type_name("PATH");
  command.add_option("--recipe", options.recipe, "Which settings the steps use")
      ->type_name("NAME")
      ->capture_default_str();
  command
      .add_option("--quantities", options.quantities,
                  "Run only what these quantities need; `all` is the whole recipe")
      ->type_name("A,B")
      ->delimiter(',');
}

/// The Python package says in DGPROBE_CUDA which major version of CUDA its LibTorch has, if any.
void choose_device(RunOptions& run, bool is_given) {
  const char* version = std::getenv("DGPROBE_CUDA");
  if (run.executor != "local" || (is_given ? run.device == "cpu" : version == nullptr)) return;
  run.gpus = find_gpus(is_given ? 0 : static_cast<int>(std::strtol(version, nullptr, 10)));
  if (!run.gpus.empty()) run.device = "cuda";
  if (run.gpus.empty() && is_given)
    throw InputError("--device cuda needs an NVIDIA GPU with its driver, and there is none");
}

void add_commands(CLI::App& app, Arguments& arguments) {
  const auto add = [&](const char* name, const char* purpose,
                       const std::string& example) -> CLI::App& {
    return *app.add_subcommand(name, purpose)
                ->footer(fmt::format("Example: dgprobe {} {}", name, example));
  };

  CLI::App& run = add("run", "Run an experiment file", "experiments/table2.yaml --set seed=1");
  add_experiment(run, arguments)->required();
  add_run_options(run, arguments);

  CLI::App& probe = add(
      "probe",
      "Measure a model's geometry at some points, or without a model the dimension of some data",
      "--model data/fashion-ddpm --input data/fashion-images");
  add_probe_options(probe, arguments.probe);
  add_run_options(probe, arguments);

  CLI::App& train = add("train", "Train a model on a table, an array or a folder of small images",
                        "--input cells.csv --out cells-model");
  add_inputs(train, arguments.probe, "")->required();
  add_run_options(train, arguments);

  CLI::App& invert =
      add("invert",
          "Find the latents that the sampler takes to some images, and say how each step went",
          "--model data/fashion-ddpm --input data/fashion-images --steps 50");
  add_inversion_options(invert, arguments);
  add_run_options(invert, arguments);

  CLI::App& explain =
      add("explain",
          "Say why each node of an experiment or a probe will run, or without either why it ran",
          "experiments/table2.yaml --set 'kappa_grid=[2,50]'");
  add_probe_options(explain, arguments.probe);
  add_experiment(explain, arguments)
      ->excludes("--model", "--input", "--reference", "--recipe", "--quantities");
  add_run_options(explain, arguments);

  CLI::App& graph =
      add("graph", "Print an experiment's graph", "experiments/table2.yaml --format mermaid");
  add_experiment(graph, arguments)->required();
  add_settings(graph, arguments);
  add_store(graph, arguments);
  graph.add_option("--format", arguments.language, "The language")
      ->check(CLI::IsMember({"dot", "mermaid"}))
      ->capture_default_str();
  graph.add_flag("--expand", arguments.expanded, "Draw each grid point by itself");

  CLI::App& show =
      add("show", "Print a result and where it came from, or list the runs", "out/report.csv");
  show.add_option("what", arguments.names, "A node, a published file or a digest")->expected(0, 1);
  show.add_option("--run", arguments.in_run, "Look only in this run");
  add_store(show, arguments);

  CLI::App& diff = add("diff", "Compare two runs' parameters and results", "results out/table2");
  diff.add_option("runs", arguments.names,
                  "Ids or output folders; by default the latest run and the one before")
      ->expected(0, 2);
  add_store(diff, arguments);

  CLI::App& verify =
      add("verify", "Check every file of the store against its digest", "--recompute");
  verify.add_flag("--recompute", arguments.recompute, "Also run each task again, and compare");
  add_store(verify, arguments);
  add_cores(verify, arguments.run);

  CLI::App& gc =
      add("gc", "Delete the results that no run can use again", "--older-than 30d --dry-run");
  gc.add_option("--older-than", arguments.gc.older_than,
                "Instead, any that were last used this long ago")
      ->type_name("TIME")
      ->transform(in_units(parse_duration, "12h or 30d"));
  gc.add_option("--max-size", arguments.gc.max_size,
                "Then the least recently used, until the store is this small")
      ->type_name("SIZE")
      ->transform(in_units(parse_size, "20G"));
  gc.add_flag("--dry-run", arguments.gc.dry_run, "List what would go");
  add_store(gc, arguments);

  add("check-gpu", "Compare a GPU's results and speed with the CPU's and PyTorch's", "");

  add("stages", "Describe the stages", "flipd")
      .add_option("stage", arguments.names, "Just this one")
      ->expected(0, 1);
}

}  // namespace

std::optional<Arguments> parse_arguments(int argc, char** argv) {
  CLI::App app("Measures the local geometry that a diffusion model has learned.", "dgprobe");
  app.set_version_flag("--version", "dgprobe " DGPROBE_VERSION);
  app.require_subcommand(1);
  app.footer("Exit status: 0 done, 1 a node failed, 2 bad usage or input.");
  Arguments arguments;
  add_commands(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return std::nullopt;
  } catch (const CLI::ParseError& error) {
    if (app.get_subcommands().empty() && argc > 1 && argv[1][0] != '-') {
      std::vector<std::string> names;
      for (const CLI::App* command : app.get_subcommands({})) names.push_back(command->get_name());
      throw InputError(unknown_name("command", argv[1], names));
    }
    throw InputError(fmt::format("{}; --help says more", error.what()));
  }
  const CLI::App& command = *app.get_subcommands().front();
  arguments.command = command.get_name();
  RunOptions& run = arguments.run;
  run.command = fmt::to_string(fmt::join(argv + 1, argv + argc, " "));
  const ProbeOptions& probe = arguments.probe;
  if (probe.model.empty() && probe.inputs.empty() && arguments.command == "probe")
    throw InputError("--model or --input is required; --help says more");
  if (probe.model.empty() && !probe.prompts.empty()) throw InputError("--prompt requires --model");
  run.probe = arguments.command == "invert" || arguments.command == "train"
                  ? arguments.command + " " + probe.model
                  : fmt::format("probe {} {}", probe.model, probe.recipe);
  if (arguments.command == "probe") run.only = arguments.probe.quantities;
  if (const CLI::Option* device = command.get_option_no_throw("--device"))
    choose_device(run, device->count() > 0);
  // A cluster's machines are not this one.
  if (run.memory == RunOptions().memory && run.executor == "local")
    run.memory = memory_limit() / 5 * 4;
  return arguments;
}

}  // namespace dgprobe::pipeline
