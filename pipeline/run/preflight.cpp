#include "pipeline/run/preflight.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <system_error>
#include <unordered_map>

#include "pipeline/run/remote.hpp"
#include "pipeline/store/key.hpp"

namespace dgprobe::pipeline {
namespace {

bool runs_on_device(const Declaration& stage) {
  return stage.on_device || std::ranges::any_of(stage.inputs, &Input::on_device);
}

class Preflight {
 public:
  explicit Preflight(Session& session) : session_(session) {}

  Forecast check(Node& node) {
    if (std::string absence = find_absence(node); !absence.empty()) {
      facts_.emplace_back(Json::object());
      return {.absence = absences_.emplace_back(std::move(absence))};
    }
    absences_.emplace_back();
    add_digests(node);
    Json input_facts = Json::object();
    for (const auto& [name, sources] : node.inputs)
      input_facts[name] = sources.empty() ? Json::object() : facts_[sources.front()];
    check_bounds(node);

    Forecast forecast{
        .passes = node.stage->cost.passes, .needs = node.stage->needs, .asked = node.resources};
    for (const std::string& factor : node.stage->cost.times) {
      forecast.passes *= node.params.at(factor).get<double>();
    }
    for (const Input& input : node.stage->inputs) {
      const Json& facts = input_facts[input.name];
      if (input.each && !node.inputs.at(input.name).empty()) forecast.tasks = facts.at("items");
      forecast.needs = facts.value("needs", forecast.needs);
    }

    for (const Param& param : node.stage->params) {
      if (param.each) forecast.tasks = node.params.at(param.name).at("files").size();
    }

    Json facts = node.stage->inspects ? inspect(node, input_facts) : Json::object();
    while (add_linked_digests(node, facts)) facts = inspect(node, input_facts);
    facts.emplace("items", forecast.tasks);
    forecast.needs = facts.value("needs", forecast.needs);
    // Unlike `needs`, this is not passed on to the nodes that follow.
    forecast.needs.memory += facts.value("extra_memory", int64_t{0});
    forecast.passes = facts.value("passes", forecast.passes);
    forecast.work = forecast.passes * forecast.needs.gflop;
    forecast.on_gpu =
        session_.options.device != "cpu" && facts.value("on_device", runs_on_device(*node.stage));
    if (forecast.on_gpu) node.device = session_.options.device;
    forecast.facts = facts_.emplace_back(std::move(facts));
    return forecast;
  }

 private:
  std::string find_absence(Node& node) {
    for (const Input& input : node.stage->inputs) {
      for (const size_t source : node.inputs.at(input.name)) {
        if ((!input.optional || node.optional) && !absences_[source].empty())
          return absences_[source];
      }
    }
    return fetch_remote_files(node, session_);
  }

  /// The likely culprit is the file that the message names, or else the first that the node was
  /// given, or else a parameter that it names.
  [[noreturn]] static void blame(const Node& node, const std::string& message) {
    const Location* culprit = nullptr;
    for (const Param& param : node.stage->params) {
      if (!param.is_path() || !node.given.contains(param.name)) continue;
      const bool named = std::ranges::any_of(
          node.params.at(param.name).at("files"),
          [&](const Json& file) { return message.contains(file.at("path").get<std::string>()); });
      if (named || culprit == nullptr) culprit = &node.given.at(param.name)->where;
    }
    for (const auto& [name, value] : node.given) {
      if (culprit == nullptr && message.contains(" " + name + " ")) culprit = &value->where;
    }
    (culprit != nullptr ? *culprit : node.where).fail(message);
  }

  void add_digests(Node& node) try {
    for (const Param& param : node.stage->params) {
      if (!param.is_path()) continue;
      for (Json& file : node.params.at(param.name).at("files")) {
        if (file.contains("digest")) continue;
        const std::string path = file.at("path");
        const auto [known, fresh] = files_.try_emplace(path);
        if (fresh) known->second = session_.digests.of(path);
        file["digest"] = known->second;
      }
    }
  } catch (const std::system_error& error) {
    blame(node, error.what());
  }

  /// The fact `links` names, by parameter and file, the other files that reading it may open. Their
  /// content joins its key. True if any is new, as the facts may then be out of date.
  bool add_linked_digests(Node& node, const Json& facts) try {
    bool added = false;
    const Json links = facts.value("links", Json::object());
    for (const auto& [param, by_file] : links.items()) {
      for (Json& file : node.params.at(param).at("files")) {
        for (const std::string& link :
             by_file.value(to_plain(file.at("name")), std::vector<std::string>())) {
          if (file["links"].contains(link)) continue;
          const fs::path path = fs::path(to_plain(file.at("path"))).parent_path() / link;
          file["links"][link] = fs::is_regular_file(path) ? session_.digests.of(path) : Digest();
          added = true;
        }
      }
    }
    return added;
  } catch (const std::system_error& error) {
    blame(node, error.what());
  }

  void check_bounds(const Node& node) const {
    for (const Param& param : node.stage->params) {
      for (const auto& [input, sources] : node.inputs) {
        if (sources.empty()) continue;
        const Json limit = facts_[sources.front()].value(param.below, Json());
        if (!limit.is_null()) check_bound(node, param, input, limit);
        const Json reason =
            facts_[sources.front()].value("fixes", Json::object()).value(param.name, Json());
        if (!reason.is_null() && node.params.at(param.name) != param.fallback)
          node.given.at(param.name)->fail(reason);
      }
    }
  }

  static void check_bound(const Node& node, const Param& param, const std::string& input,
                          int64_t limit) {
    const Json& given = node.params.at(param.name);
    for (const Json& value : given) {  // a scalar is its own only element
      if (value < limit) continue;
      const std::string message = fmt::format(
          "node '{}': {} = {} is out of range, as its {} has {} {}; the nearest valid value is {}",
          node.entry, param.name, to_plain(value), input, limit, param.below, limit - 1);
      if (node.given.contains(param.name)) node.given.at(param.name)->fail(message);
      node.where.fail(message);
    }
  }

  Json inspect(const Node& node, Json input_facts) {
    // They hold measured times, which no key may.
    for (Json& facts : input_facts) facts.erase("needs");
    const auto task = [&] {
      Json request = session_.task_for(node);
      request["facts"] = input_facts;
      // A source may time its network. The driver's machine need not have the GPU that Slurm's
      // have.
      const bool runs_network = node.stage->inputs.empty() || runs_on_device(*node.stage);
      request["device"] =
          runs_network && session_.options.executor != "slurm" ? session_.options.device : "cpu";
      return request;
    };
    const Digest key = session_.fact_keys.emplace_back(key_of(*node.stage, task()));
    if (session_.inspected.contains(key)) return session_.inspected[key];
    if (std::optional<Json> facts = session_.store.find_record(key)) return *facts;

    const Outcome reply = session_.workers.ask(task());
    if (reply.is(Outcome::State::failed)) blame(node, reply.error);
    return session_.inspected[key] = reply.facts;
  }

  Session& session_;
  std::vector<Json> facts_;
  std::vector<std::string> absences_;
  std::unordered_map<std::string, Digest> files_;
};

}  // namespace

std::vector<Forecast> preflight(Graph& graph, Session& session) {
  Preflight checks(session);
  std::vector<Forecast> forecasts;
  forecasts.reserve(graph.size());
  for (Node& node : graph) forecasts.push_back(checks.check(node));

  return forecasts;
}

}  // namespace dgprobe::pipeline
