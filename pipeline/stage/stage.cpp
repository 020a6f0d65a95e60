#include "pipeline/stage/stage.hpp"

namespace dgprobe::pipeline {
namespace {

std::vector<const Stage*>& registry() {
  static std::vector<const Stage*> stages;
  return stages;
}

}  // namespace

Stage::Stage(Declaration declared, Run run_stage, Inspect inspect_stage, std::source_location where)
    : Stage(std::move(declared), RunBatch{}, inspect_stage, where) {
  declaration.batches = false;
  run = [run_stage](std::span<Context> contexts) { run_stage(contexts.front()); };
}

Stage::Stage(Declaration declared, RunBatch run_batch, Inspect inspect_stage,
             std::source_location where)
    : declaration(std::move(declared)), run(run_batch), inspect(inspect_stage) {
  declaration.batches = true;
  declaration.inspects = inspect != nullptr;
  declaration.source = where.file_name();
  registry().push_back(this);
}

const std::vector<const Stage*>& Stage::all() { return registry(); }

}  // namespace dgprobe::pipeline
