#include "pipeline/worker/task_checks.hpp"

#include <algorithm>
#include <set>

#include "pipeline/worker/build_id.hpp"

namespace dgprobe::pipeline {

const Stage& find_stage(const Json& task) {
  if (task.at("build") != build_id()) {
    throw std::runtime_error("the worker was rebuilt after this run was planned; run again");
  }
  return **std::ranges::find(Stage::all(), task.at("stage").get<std::string>(),
                             [](const Stage* stage) { return stage->declaration.name; });
}

FileDigests& known_digests() {
  static FileDigests known({});
  return known;
}

void check_files_are_unchanged(const Stage& stage, const Json& task, const Json& own) {
  for (const Param& param : stage.declaration.params) {
    if (!param.is_path()) continue;
    const Json& params = (own.at("params").contains(param.name) ? own : task).at("params");
    for (const Json& file : params[param.name].at("files")) {
      const std::string path = file.at("path");
      if (!file.contains("may_change") && !known_digests().matches(path, file.at("digest")))
        throw std::runtime_error(path + " changed during the run; run again");
    }
  }
}

bool inputs_are_whole(std::span<const Json* const> tasks) {
  bool whole = true;
  std::set<std::string> seen;
  for (const Json* task : tasks) {
    for (const Json& items : task->at("inputs")) {
      for (const Json& item : items) {
        const std::string path = item.at("path");
        if (!seen.insert(path).second || known_digests().matches(path, item.at("digest"))) continue;
        fs::remove(path);
        whole = false;
      }
    }
  }
  return whole;
}

Outcome to_error(const std::exception& error) {
  Outcome outcome = Outcome::failure(error.what());
  if (dynamic_cast<const ItemError*>(&error) != nullptr) outcome.cause = Outcome::Cause::item;
  if (dynamic_cast<const InputError*>(&error) != nullptr) outcome.cause = Outcome::Cause::bad_input;
  return outcome;
}

}  // namespace dgprobe::pipeline
