#include "pipeline/run/publish.hpp"

#include <fmt/format.h>

#include <map>

#include "pipeline/core/html.hpp"
#include "pipeline/run/details.hpp"

namespace dgprobe::pipeline {
namespace {

/// By where each goes.
std::map<fs::path, StoredObject> files_to_publish(const RunReport& report, const Session& session) {
  std::map<fs::path, StoredObject> copies;
  for (size_t i = 0; i < report.graph.size(); ++i) {
    const Node& node = report.graph[i];
    if (!node.publish || !report.results[i].has_output()) continue;
    for (const StoredObject& object :
         session.store.visible(report.results[i].output, fs::path(node.entry).filename())) {
      const fs::path to = session.options.out / *node.publish / object.name;
      if (!copies.emplace(to, object).second)
        node.where.fail(fmt::format("another node also publishes {}", to.string()));
    }
  }
  return copies;
}

/// Before anything is written. The results are in the store by now, so running again is instant.
void refuse_to_replace_inputs(const std::map<fs::path, StoredObject>& copies, const Graph& graph,
                              Session& session) {
  std::set<fs::path> replaced;
  for (const auto& [to, object] : copies) {
    if (fs::exists(to) && !session.digests.matches(to, object.digest))
      replaced.insert(fs::canonical(to));
  }
  if (replaced.empty()) return;
  for (const Node& node : graph) {
    for (const Json& value : node.params) {
      for (const Json& file : value.contains("files") ? value["files"] : Json()) {
        const fs::path path = to_plain(file.at("path"));
        if (replaced.contains(fs::weakly_canonical(path)))
          Location::of_option("--out").fail(fmt::format(
              "a result would replace the input {}; choose another folder", path.string()));
      }
    }
  }
}

}  // namespace

bool publish(RunReport& report, Session& session) {
  const auto write_if_new = [&](const fs::path& path, const std::string& text) {
    if (!session.digests.matches(path, digest_of(text))) write_atomically(path, text);
  };
  const std::map<fs::path, StoredObject> copies = files_to_publish(report, session);
  refuse_to_replace_inputs(copies, report.graph, session);
  for (const auto& [to, object] : copies) {
    report.published.push_back(to);
    if (session.digests.matches(to, object.digest)) continue;
    // Read afresh, since a disk can damage a file and leave its times alone.
    if (!fs::exists(object.path) || digest_of_file(object.path) != object.digest) {
      fs::remove(object.path);
      return false;
    }
    std::string page = to.extension() == ".html" ? read_file(object.path) : "";
    if (const size_t at = page.rfind(kRunDetails); at != std::string::npos) {
      write_if_new(to, page.replace(at, kRunDetails.size(), details_as_html(report, session)));
    } else {
      copy_atomically(object.path, to);
    }
  }
  const fs::path costs = session.options.out / "costs.csv";
  const bool nothing_to_show = copies.empty() && report.count(State::failed) > 0;
  if (!copies.contains(costs) && !nothing_to_show) write_if_new(costs, costs_as_csv(report));
  return true;
}

}  // namespace dgprobe::pipeline
