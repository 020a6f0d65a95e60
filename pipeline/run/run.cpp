#include "pipeline/run/run.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <map>

#include "pipeline/core/html.hpp"
#include "pipeline/run/details.hpp"
#include "pipeline/run/resources.hpp"
#include "pipeline/run/scheduler.hpp"

namespace dgprobe::pipeline {
namespace {

/// Finds out now, rather than after the work, that a folder cannot be made or written.
void check_writable(const char* option, const fs::path& folder) {
  fs::path existing = fs::absolute(folder);
  while (!fs::exists(existing)) existing = existing.parent_path();
  if (!fs::is_directory(existing) || access(existing.c_str(), W_OK | X_OK) != 0) {
    Location::of_option(option).fail(existing.string() + " is not a folder that you can write in");
  }
}

struct Copy {
  fs::path from;
  Digest digest;
};

/// A node's files, or its HDF5 artifacts if it has no files.
std::map<fs::path, Copy> files_to_publish(const RunReport& report, const Session& session) {
  std::map<fs::path, Copy> copies;
  for (size_t i = 0; i < report.graph.size(); ++i) {
    const Node& node = report.graph[i];
    if (!node.publish || !report.results[i].has_output()) continue;
    const auto add = [&](const std::string& name, Copy copy) {
      const fs::path to = session.options.out / *node.publish / name;
      if (!copies.emplace(to, std::move(copy)).second) {
        node.where.fail(fmt::format("another node also publishes {}", to.string()));
      }
    };
    const Output& output = report.results[i].output;
    for (const Object& file : output.files) {
      add(file.name, {.from = session.store.file_path(file.digest), .digest = file.digest});
    }
    if (!output.files.empty()) continue;
    for (const Object& item : output.items) {
      add(path_component(item.name.empty() ? node.entry : item.name) + ".h5",
          {.from = session.store.item_path(item.digest), .digest = item.digest});
    }
  }
  return copies;
}

}  // namespace

size_t RunReport::count(State state) const {
  return static_cast<size_t>(std::ranges::count(results, state, &NodeResult::state));
}

RunReport run_graph(Graph graph, Session& session) {
  const RunOptions& options = session.options;
  if (!options.dry_run) {
    check_writable("--store", options.store);
    check_writable("--out", options.out);
  }
  std::vector<Forecast> forecasts = preflight(graph, session);
  grant_resources(graph, forecasts, options);
  if (!options.dry_run) {
    session.store.create();
    for (const auto& [key, facts] : session.inspected)
      session.store.add_record(key, facts, nullptr);
  }
  RunReport report{.graph = std::move(graph), .results = {}, .published = {}};
  report.results = schedule(report.graph, forecasts, session);
  if (options.dry_run) return report;

  const auto write_if_new = [&](const fs::path& path, const std::string& text) {
    if (!session.digests.matches(path, digest_of(text))) write_atomically(path, text);
  };
  for (const auto& [to, copy] : files_to_publish(report, session)) {
    std::string page = to.extension() == ".html" ? read_file(copy.from) : "";
    if (const size_t at = page.rfind(kRunDetails); at != std::string::npos) {
      write_if_new(to, page.replace(at, kRunDetails.size(), details_as_html(report, session)));
    } else if (!session.digests.matches(to, copy.digest)) {
      copy_atomically(copy.from, to);
    }
    report.published.push_back(to);
  }
  write_if_new(options.out / "costs.csv", costs_as_csv(report));
  session.digests.save();
  return report;
}

}  // namespace dgprobe::pipeline
