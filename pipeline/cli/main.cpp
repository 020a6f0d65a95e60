#include <fmt/format.h>
#include <sched.h>

#include <CLI/CLI.hpp>
#include <chrono>

#include "pipeline/cli/probe.hpp"
#include "pipeline/cli/reference.hpp"
#include "pipeline/cli/summary.hpp"
#include "pipeline/core/error.hpp"
#include "pipeline/core/memory.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr int kNodeFailed = 1;
constexpr int kBadInput = 2;
constexpr int kMostCores = 1024;

struct Arguments {
  RunOptions run;
  ProbeOptions probe;
  std::string experiment;
  std::vector<std::string> only;
  std::vector<std::string> assignments;
  std::string precision;
  std::string stage;
  bool json = false;
};

int available_cores() {
  cpu_set_t cores;
  return sched_getaffinity(0, sizeof cores, &cores) == 0 ? CPU_COUNT(&cores) : 1;
}

void add_common_options(CLI::App& command, Arguments& arguments) {
  RunOptions& run = arguments.run;
  command
      .add_option("--set", arguments.assignments,
                  "Override a parameter, or one node's, with a YAML value")
      ->type_name("[NODE.]NAME=VALUE")
      ->allow_extra_args(false);
  command.add_option("--out", run.out, "Where the results go")
      ->type_name("DIR")
      ->default_val("out");
  command.add_option("--store", run.store, "The cache")->type_name("DIR")->default_val(".dgprobe");
  command.add_option("-j,--jobs", run.cores, "Cores to use")
      ->check(CLI::Range(1, kMostCores))
      ->default_val(available_cores());
  command.add_option("--device", run.device, "Where the network runs")
      ->check(CLI::IsMember({"cpu", "cuda"}))
      ->capture_default_str();
  command
      .add_option(
          "--memory", run.memory,
          "The workers' budget, as in 8G; by default 80% of what the machine or container has")
      ->type_name("SIZE")
      ->transform(CLI::AsSizeValue(/*kb_is_1000=*/false));
  command
      .add_option("--precision", arguments.precision,
                  "bf16 makes sampled traces quicker, on a processor with AVX512-BF16")
      ->check(CLI::IsMember({"fp32", "bf16"}));
  command.add_flag("--dry-run", run.dry_run, "Check everything and list what would run");
  command.add_flag("--json", arguments.json, "Print each node's state and cost as one JSON object");
}

void add_commands(CLI::App& app, Arguments& arguments) {
  app.set_version_flag("--version", "dgprobe " DGPROBE_VERSION);
  app.require_subcommand(1);
  app.footer("Exit status: 0 done, 1 a node failed, 2 bad usage or input.");

  CLI::App& run = *app.add_subcommand("run", "Run an experiment file");
  run.add_option("experiment", arguments.experiment, "The YAML file")
      ->type_name("FILE")
      ->required();
  run.add_option("--only", arguments.only, "Run just this node, and what it needs")
      ->type_name("NODE")
      ->allow_extra_args(false);
  add_common_options(run, arguments);
  run.footer("Example: dgprobe run experiments/table2.yaml --set seed=1");

  CLI::App& probe = *app.add_subcommand("probe", "Measure a model's geometry at some points");
  ProbeOptions& options = arguments.probe;
  probe
      .add_option(
          "--model", options.model,
          "A diffusers folder, a Hugging Face name, or a folder with a TorchScript model.pt")
      ->type_name("MODEL")
      ->required();
  probe
      .add_option("--input", options.inputs,
                  "PNG or .npy files, or folders of them; without it, a sample of the model")
      ->type_name("PATH");
  probe.add_option("--recipe", options.recipe, "Which settings the steps use")
      ->type_name("NAME")
      ->capture_default_str();
  probe.add_option("--quantities", options.quantities, "Run only what these quantities need")
      ->type_name("A,B")
      ->delimiter(',');
  add_common_options(probe, arguments);
  probe.footer("Example: dgprobe probe --model data/fashion-ddpm --input data/fashion-images");

  app.add_subcommand("stages", "Describe the stages")
      ->add_option("stage", arguments.stage, "Just this one");
}

Graph experiment_graph(const Arguments& arguments, const Manifest& manifest,
                       const fs::path& library) {
  Experiment experiment = Experiment::read({arguments.experiment}, library);
  for (const std::string& assignment : arguments.assignments) experiment.set(assignment);
  return subgraph(build_graph(std::move(experiment), manifest), arguments.only);
}

int run_program(int argc, char** argv) {
  const auto start = std::chrono::steady_clock::now();
  CLI::App app("Measures the local geometry that a diffusion model has learned.", "dgprobe");
  Arguments arguments;
  arguments.run.memory = memory_limit() / 5 * 4;
  add_commands(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kBadInput;
  }

  const fs::path prefix = fs::canonical("/proc/self/exe").parent_path().parent_path();
  const Manifest manifest = Manifest::read(prefix / "libexec/dgprobe/stages.json");
  if (app.got_subcommand("stages")) {
    fmt::print("{}", stage_reference(manifest, arguments.stage));
    return 0;
  }

  if (!arguments.precision.empty())
    arguments.assignments.push_back("precision=" + arguments.precision);
  const fs::path library = fs::canonical(prefix / "share/dgprobe/experiments");
  arguments.run.worker = prefix / "libexec/dgprobe/dgprobe-worker";
  arguments.run.show_progress = true;
  Session session(arguments.run, manifest);
  Graph graph = app.got_subcommand("probe") ? probe_graph(arguments.probe, arguments.assignments,
                                                          manifest, library, session)
                                            : experiment_graph(arguments, manifest, library);
  const RunReport report = run_graph(std::move(graph), session);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  print_summary(report, arguments.run, elapsed.count(), arguments.json);
  return report.count(State::failed) > 0 ? kNodeFailed : 0;
}

int complain(const char* message, int status) {
  std::ignore = std::fprintf(stderr, "dgprobe: %s\n", message);
  return status;
}

}  // namespace
}  // namespace dgprobe::pipeline

int main(int argc, char** argv) {
  using namespace dgprobe::pipeline;
  try {
    return run_program(argc, argv);
  } catch (const InputError& error) {
    return complain(error.what(), kBadInput);
  } catch (const Interrupted& interrupt) {
    return complain("interrupted; the same command goes on from what had finished",
                    128 + interrupt.signal);
  } catch (const std::exception& error) {
    return complain(error.what(), kNodeFailed);
  }
}
