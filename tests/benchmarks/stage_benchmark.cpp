// Times every stage through the engine and its workers, on one core and on all.
//
//   stage_benchmark [Google Benchmark's options] EXPERIMENT.yaml…
//
// A case is one entry of an experiment, with its whole grid. What it needs is computed first.

#include <fmt/format.h>

#include <ranges>
#include <span>

#include "pipeline/core/memory.hpp"
#include "pipeline/run/run.hpp"
#include "tests/benchmarks/support.hpp"

namespace dgprobe::pipeline {
namespace {

/// A store and its workers, which stay for all the cases of one experiment and number of cores.
struct Bench {
  Bench(const Manifest& manifest, int cores)
      : session({.worker = BUILD_FOLDER "/libexec/dgprobe/dgprobe-worker",
                 .store = folder.path() / "store",
                 .out = folder.path() / "out",
                 .cores = cores,
                 .memory = memory_limit()},
                manifest) {}

  ScratchFolder folder{fs::temp_directory_path()};
  Session session;
};

void measure(benchmark::State& state, Session& session, const Graph& whole,
             const std::string& entry) {
  const Graph graph = subgraph(whole, {entry});
  Graph before = graph;
  std::erase_if(before, [&](const Node& node) { return node.entry == entry; });
  run_graph(before, session);

  RunReport report;
  const double seconds = seconds_of([&] {
    while (state.KeepRunning()) report = run_graph(graph, session);
  });
  Usage usage;
  for (const NodeResult& result : report.results) {
    if (result.state == State::failed) throw std::runtime_error(result.error);
    usage += result.spent;
  }
  set_counters(state, session.options.cores, seconds, usage.forward + usage.tangent + usage.adjoint,
               usage.operations, usage.peak_memory);
}

void run(std::span<char*> files) {
  const Manifest manifest = Manifest::read(BUILD_FOLDER "/libexec/dgprobe/stages.json");
  std::unique_ptr<Bench> bench;
  std::string current;
  for (const fs::path file : files) {
    const auto graph = std::make_shared<Graph>(
        build_graph(Experiment::read({file}, BUILD_FOLDER "/share/dgprobe/experiments"), manifest));
    for (const int cores : core_counts()) {
      const std::string suite = fmt::format("{}/cores:{}", file.stem().string(), cores);
      std::set<std::string> entries;
      for (const Node& node : *graph) {
        if (!entries.insert(node.entry).second) continue;
        const std::string& stage = node.stage->name;
        benchmark::RegisterBenchmark(
            fmt::format("{}/{}", suite, stage == node.entry ? stage : node.entry + ":" + stage),
            [&, suite, cores, graph, entry = node.entry](benchmark::State& state) {
              if (std::exchange(current, suite) != suite)
                bench = std::make_unique<Bench>(manifest, cores);
              measure(state, bench->session, *graph, entry);
            })
            ->Iterations(1)
            ->UseRealTime()
            ->Unit(benchmark::kMillisecond);
      }
    }
  }
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace
}  // namespace dgprobe::pipeline

int main(int argc, char** argv) try {
  benchmark::Initialize(&argc, argv);
  dgprobe::pipeline::run(std::span(argv, static_cast<size_t>(argc)).subspan(1));
  return 0;
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
