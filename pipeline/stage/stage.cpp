#include "pipeline/stage/stage.hpp"

namespace dgprobe::pipeline {
namespace {

std::vector<const Stage*>& registry() {
  static std::vector<const Stage*> stages;
  return stages;
}

}  // namespace

Stage::Stage(Declaration declared, Run run_stage, Inspect inspect_stage, std::source_location where)
    : declaration(std::move(declared)), run(run_stage), inspect(inspect_stage) {
  declaration.inspects = inspect != nullptr;
  declaration.source = where.file_name();
  registry().push_back(this);
}

const std::vector<const Stage*>& Stage::all() { return registry(); }

}  // namespace dgprobe::pipeline
