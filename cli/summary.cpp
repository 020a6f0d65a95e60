#include "cli/summary.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <deque>
#include <fstream>
#include <ranges>

#include "cli/details.hpp"
#include "pipeline/core/memory.hpp"
#include "pipeline/core/text.hpp"
#include "pipeline/core/units.hpp"
#include "pipeline/run/progress.hpp"

namespace dgprobe::pipeline {
namespace {

constexpr size_t kMostListed = 8;

/// The last few lines, indented.
std::string tail_of(const fs::path& log) {
  constexpr size_t kLines = 6;
  std::deque<std::string> lines;
  std::ifstream file(log);
  for (std::string line; std::getline(file, line);) {
    if (line.starts_with("dgprobe: ")) continue;
    lines.push_back("    " + printable(line.substr(0, 300)) + '\n');
    if (lines.size() > kLines) lines.pop_front();
  }
  return fmt::to_string(fmt::join(lines, ""));
}

void print_failures(const RunReport& report) {
  std::set<std::string> absences;
  for (const NodeResult& result : report.results) {
    if (result.state != State::failed && !result.error.empty() &&
        absences.insert(result.error).second)
      fmt::println(stderr, "{}.{}", result.error,
                   result.state == State::skipped ? " The nodes that need it were left out." : "");
  }
  size_t printed = 0;
  for (size_t i = 0; i < report.graph.size(); ++i) {
    if (report.results[i].state != State::failed || ++printed > kMostListed) continue;
    fmt::println(stderr, "dgprobe: {} failed: {}", report.graph[i].name, report.results[i].error);
    const fs::path& log = report.results[i].log;
    if (!log.empty()) fmt::println(stderr, "{}  Its log is {}", tail_of(log), log.string());
  }
  if (printed > kMostListed) {
    fmt::println(stderr, "dgprobe: {} more nodes failed; --json lists all", printed - kMostListed);
  }
}

void print_passed_over(const Graph& graph) {
  std::map<std::string, int> kinds;
  for (const Node& node : graph) {
    for (const Json& value : node.params) {
      if (value.contains("passed_over")) kinds.merge(value["passed_over"].get<decltype(kinds)>());
    }
  }
  std::vector<std::string> words;
  for (const auto& [kind, count] : kinds | std::views::take(kMostListed))
    words.push_back(fmt::format("{} {}", count, printable(kind)));
  if (kinds.size() > kMostListed) words.emplace_back("…");
  if (!words.empty())
    fmt::println(stderr, "Files in the folders that were passed over: {}", fmt::join(words, ", "));
}

/// In the folders that nodes are published to, where a pattern of the user's would take them in.
void print_strays(const RunReport& report, const RunOptions& options) {
  const std::set<fs::path> published(report.published.begin(), report.published.end());
  std::set<fs::path> folders;
  for (size_t i = 0; i < report.graph.size(); ++i) {
    const std::optional<fs::path>& to = report.graph[i].publish;
    if (to && !to->empty() && report.results[i].has_output())
      folders.insert(options.out / *to->begin());
  }
  for (const fs::path& folder : folders) {
    std::set<fs::path> strays;
    std::error_code unreadable;
    for (const auto& entry : fs::recursive_directory_iterator(
             folder, fs::directory_options::skip_permission_denied, unreadable)) {
      if (entry.is_regular_file(unreadable) && !published.contains(entry)) strays.insert(entry);
    }
    if (strays.empty()) continue;
    fmt::println(stderr, "Not from this run, and left in place: {}{}", printable(*strays.begin()),
                 strays.size() > 1 ? fmt::format(" and {} more", strays.size() - 1) : "");
  }
}

void print_clearance(const Clearance& clearance) {
  for (const auto& [from, to] : clearance.moved)
    fmt::println(stderr, "{} is not as dgprobe wrote it, so it is kept as {}", printable(from),
                 printable(to));
  // Those at the top first, as a subfolder may hold thousands.
  std::vector<fs::path> removed(clearance.removed.begin(), clearance.removed.end());
  std::ranges::stable_sort(removed, {},
                           [](const fs::path& path) { return std::ranges::distance(path); });
  std::vector<std::string> names;
  for (const fs::path& path : removed | std::views::take(kMostListed))
    names.push_back(printable(path));
  if (removed.size() > kMostListed)
    names.push_back(fmt::format("and {} more", removed.size() - kMostListed));
  if (!names.empty())
    fmt::println(
        stderr, "Removed, as from an earlier run: {}. Its command brings them back from the store.",
        fmt::join(names, ", "));
}

void print_published(const RunReport& report, const RunOptions& options) {
  if (std::ranges::none_of(report.graph,
                           [](const Node& node) { return node.publish.has_value(); })) {
    fmt::println(stderr,
                 "Any results are only in the store, as none of these nodes has `publish`.");
  } else if (report.published.size() > kMostListed) {
    fmt::println(stderr, "{} files are in {}", report.published.size(), options.out.string());
  } else {
    for (const fs::path& path : report.published) fmt::println(stderr, "  {}", path.string());
  }
  for (size_t i = 0; i < report.graph.size(); ++i) {
    const NodeResult& result = report.results[i];
    if (report.graph[i].publish && !result.has_output() &&
        (result.state == State::failed || result.error.empty())) {
      fmt::println(
          stderr, "'{}' was not written{}", report.graph[i].name,
          report.published.empty()
              ? fmt::format("; any files of it in {} are from an earlier run", options.out.string())
              : "");
    } else if (report.graph[i].publish && report.graph[i].stage->open && result.has_output() &&
               result.output.files.empty()) {
      fmt::println(stderr, "'{}' wrote nothing into $DG_OUT, so it has nothing to publish",
                   report.graph[i].name);
    }
  }
  print_clearance(report.clearance);
  print_strays(report, options);
}

void print_json(const RunReport& report, const RunOptions& options) {
  Json summary = to_json_summary(report);
  if (options.dry_run)
    summary["estimate"] = {{"passes", std::llround(report.outlook.passes)},
                           {"seconds", report.outlook.seconds}};
  fmt::println("{}", to_line(summary));
}

}  // namespace

Json to_json_summary(const RunReport& report) {
  Json summary{
      {"nodes", Json::array()}, {"models", origins(report.graph)}, {"left_out", report.left_out()}};
  for (const State state : {State::ran, State::cached, State::failed, State::skipped,
                            State::would_run, State::may_run}) {
    summary[name_of(state)] = report.count(state);
  }
  for (size_t i = 0; i < report.graph.size(); ++i) {
    const NodeResult& result = report.results[i];
    Json node{{"name", report.graph[i].name},
              {"state", name_of(result.state)},
              {"seconds", result.spent.seconds},
              {"peak_mib", result.spent.peak_memory / kMebibyte},
              {"passes",
               {{"forward", result.spent.forward},
                {"tangent", result.spent.tangent},
                {"adjoint", result.spent.adjoint}}}};
    if (result.state == State::failed) node.update({{"error", result.error}, {"log", result.log}});
    summary["nodes"].push_back(std::move(node));
  }
  return summary;
}

void print_summary(const RunReport& report, const RunOptions& options, double seconds, bool json) {
  for (size_t i = 0; i < report.graph.size(); ++i) {
    const NodeResult& result = report.results[i];
    if (options.dry_run) {
      if (!json) fmt::println("{:<10} {}", name_of(result.state), report.graph[i].name);
    } else if (report.graph[i].publish && result.has_output()) {
      fmt::print(json ? stderr : stdout, "{}", result.output.text);
    }
  }
  if (json) print_json(report, options);
  std::ignore = std::fflush(stdout);

  print_failures(report);
  print_passed_over(report.graph);
  if (options.dry_run) {
    fmt::println(stderr, "{} would run, {} may run after them, {} cached",
                 report.count(State::would_run), report.count(State::may_run),
                 report.count(State::cached));
    if (report.outlook.seconds > 0) fmt::println(stderr, "That is {}.", in_words(report.outlook));
    return;
  }
  std::string counts =
      fmt::format("{} ran, {} cached", report.count(State::ran), report.count(State::cached));
  for (const State state : {State::failed, State::skipped}) {
    if (report.count(state) > 0)
      counts += fmt::format(", {} {}", report.count(state), name_of(state));
  }
  for (const std::string& origin : origins(report.graph)) fmt::println(stderr, "Model: {}", origin);
  fmt::println(stderr, "{} in {}", counts, format_duration(seconds));
  print_published(report, options);
  std::map<std::string, std::string> failed_items;
  for (const NodeResult& result : report.results) failed_items.insert_range(result.failed_items);
  report_left_out(failed_items);
  if (const auto left_out = report.left_out(); !left_out.empty()) {
    fmt::println(stderr, "dgprobe: {}{} could not be used, and so {} left out",
                 printable(left_out.begin()->first),
                 left_out.size() > 1 ? fmt::format(" and {} more", left_out.size() - 1) : "",
                 left_out.size() > 1 ? "were" : "was");
  }
}

}  // namespace dgprobe::pipeline
