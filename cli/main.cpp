#include <fmt/format.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>

#include "cli/details.hpp"
#include "cli/drawing.hpp"
#include "cli/inspection.hpp"
#include "cli/options.hpp"
#include "cli/reference.hpp"
#include "cli/summary.hpp"
#include "pipeline/core/error.hpp"
#include "pipeline/core/interrupt.hpp"
#include "pipeline/core/process.hpp"
#include "pipeline/core/text.hpp"
#include "pipeline/core/units.hpp"
#include "pipeline/run/publish.hpp"
#include "pipeline/run/reasons.hpp"
#include "pipeline/run/verify.hpp"
#include "stages/report/markup.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr int kNodeFailed = 1;
constexpr int kBadInput = 2;

fs::path prefix() { return fs::canonical("/proc/self/exe").parent_path().parent_path(); }

Graph graph_of(const Arguments& arguments, Session& session) {
  const fs::path library = fs::canonical(prefix() / "share/dgprobe/experiments");
  if (arguments.command == "invert")
    return inversion_graph(arguments.probe, arguments.assignments, session.manifest, library);
  if (arguments.command == "train")
    return training_graph(arguments.probe, arguments.assignments, session.manifest, library);
  if (arguments.run.experiment.empty())
    return probe_graph(arguments.probe, arguments.assignments, session.manifest, library, session);
  Experiment experiment = Experiment::read({arguments.run.experiment}, library);
  for (const std::string& assignment : arguments.assignments) experiment.set(assignment);
  return subgraph(build_graph(std::move(experiment), session.manifest), arguments.run.only);
}

[[noreturn]] void run(const Arguments& arguments, Session& session) {
  const auto start = std::chrono::steady_clock::now();
  if (!session.options.dry_run) restore_ledgers(session);
  const RunReport report = run_graph(graph_of(arguments, session), session);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  print_summary(report, session.options, elapsed.count(), arguments.json);
  int status = report.count(State::failed) > 0 || !report.left_out().empty() ? kNodeFailed : 0;
  if (std::ranges::any_of(report.results, &NodeResult::bad_input)) status = kBadInput;
  // Freeing a data set's items one by one would be a tenth of a repeat.
  session.workers.stop();
  std::ignore = std::fflush(nullptr);
  std::quick_exit(status);
}

std::string explain(const Arguments& arguments, Session& session) {
  if (arguments.run.experiment.empty() && arguments.probe.model.empty() &&
      arguments.probe.inputs.empty()) {
    const RunRecord run = find_run(session.store, "");
    fmt::println(stderr, "As of {}, when `dgprobe {}` last changed anything:", run.header.started,
                 printable(run.header.command));
    return explanation(run.nodes(), arguments.json);
  }
  session.options.dry_run = true;
  return explanation(explained_nodes(run_graph(graph_of(arguments, session), session), session, ""),
                     arguments.json);
}

int verify(const Arguments& arguments, Session& session) {
  const auto report = [](const Verification& result, const char* what) {
    for (const std::string& fault : result.faults) fmt::println("{}", printable(fault));
    fmt::println("{} {}, of which {} had a fault.", result.checked, what, result.faults.size());
    if (result.passed_over > 0)
      fmt::println(
          "{} were passed over, as their code, files or inputs have changed, or they ran in a "
          "batch.",
          result.passed_over);
    return result.faults.empty();
  };
  const bool whole = report(rehash(session.store), "files were read");
  const bool repeatable =
      !arguments.recompute || report(recompute(session), "tasks were run again");
  return whole && repeatable ? 0 : kNodeFailed;
}

std::string gc(const GcOptions& options, const Session& session) {
  const GcSummary summary = collect_garbage(session.store, session.manifest, options);
  std::string text;
  for (const fs::path& file : summary.files) text += options.dry_run ? file.string() + '\n' : "";
  text += fmt::format("{} {} result{}, {}. That leaves {}.\n",
                      options.dry_run ? "Would delete" : "Deleted", summary.results,
                      summary.results == 1 ? "" : "s", format_size(summary.freed_bytes),
                      format_size(summary.kept_bytes));
  if (options.max_size && summary.kept_bytes > *options.max_size)
    text += "The latest runs need the rest.\n";
  if (!options.max_size && !options.older_than)
    text +=
        "Results that a run could use again are kept; --older-than or --max-size lets them go.\n";
  return text;
}

/// Of a command that only prints.
std::string text_of(const Arguments& arguments, Session& session) {
  const std::string& command = arguments.command;
  const std::string name = arguments.names.empty() ? "" : arguments.names.front();
  if (command == "stages") return stage_reference(session.manifest, name);
  if (command == "graph")
    return draw_graph(graph_of(arguments, session), arguments.language, arguments.expanded);
  if (command == "explain") return explain(arguments, session);
  if (command == "diff") return diff(arguments.names, session);
  if (command == "gc") return gc(arguments.gc, session);
  return name.empty() ? run_list(session.store) : show(name, arguments.in_run, session);
}

int run_program(Arguments arguments) {
  const Manifest manifest = Manifest::read(prefix() / "libexec/dgprobe/stages.json");
  arguments.run.worker = prefix() / "libexec/dgprobe/dgprobe-worker";
  arguments.run.show_progress = true;
  arguments.run.insert = {.suffix = ".html", .mark = kRunDetails, .text = details_as_html};
  Session session(arguments.run, manifest);
  const std::string& command = arguments.command;
  if (command == "run" || command == "probe" || command == "invert" || command == "train")
    run(arguments, session);
  if ((command == "verify" || command == "gc" || command == "show") && !session.store.exists())
    throw InputError(fmt::format("there is no store at {}", arguments.run.store.string()));
  if (command == "verify") return verify(arguments, session);
  fmt::print("{}", printable(text_of(arguments, session)));
  return 0;
}

/// For what needs PyTorch's Python side. The package calls this program again, without it.
[[noreturn]] void hand_to_python(const char* what, std::vector<const char*> words) {
  if (run_command({.words = {"sh", "-c", "python3 -c 'import dgprobe, torch'"},
                   .capture = Capture::output_and_errors})
          .status != 0) {
    throw InputError(fmt::format(
        "{} needs the Python package, which python3 does not have. Install it with `pip install "
        "'dgprobe[diffusers]'` from its wheel or checkout; see docs/python.md",
        what));
  }
  setenv("DGPROBE_PROGRAM", fs::canonical("/proc/self/exe").c_str(), 1);
  words.insert(words.begin(), {"python3", "-m", "dgprobe"});
  words.push_back(nullptr);
  execvp(words.front(), const_cast<char**>(words.data()));
  throw_errno("cannot run python3");
}

int complain(const char* message, int status) {
  std::ignore = std::fprintf(stderr, "dgprobe: %s\n", message);
  return status;
}

}  // namespace
}  // namespace dgprobe::pipeline

int main(int argc, char** argv) {
  using namespace dgprobe::pipeline;
  // Fast bins put off the work of freeing JSON's small blocks, and make it several times as much.
  mallopt(M_MXFAST, 0);
  try {
    const std::optional<Arguments> arguments = parse_arguments(argc, argv);
    if (arguments && !arguments->probe.prompts.empty())
      hand_to_python("--prompt", {argv + 1, argv + argc});
    if (arguments && arguments->command == "check-gpu")
      hand_to_python("check-gpu", {argv + 1, argv + argc});
    return arguments ? run_program(*arguments) : 0;
  } catch (const InputError& error) {
    return complain(error.what(), kBadInput);
  } catch (const Interrupted& interrupt) {
    return complain("interrupted; the same command goes on from what had finished",
                    128 + interrupt.signal);
  } catch (const std::exception& error) {
    return complain(error.what(), kNodeFailed);
  }
}
