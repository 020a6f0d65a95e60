#include "pipeline/worker/task_runner.hpp"

#include "pipeline/worker/batch.hpp"
#include "pipeline/worker/task_checks.hpp"

namespace dgprobe::pipeline {
namespace {

Outcome inspect(const Json& task, const Runtime& runtime) {
  const Stage& stage = find_stage(task);
  const Context context(task, task, {}, {});
  Json facts;
  runtime.around(context, [&] { facts = stage.inspect(context); });
  check_files_are_unchanged(stage, task, task);
  return {.state = Outcome::State::done, .facts = facts};
}

}  // namespace

Answer answer(const Json& task, const Runtime& runtime, const std::function<void(double)>& progress,
              bool waits) try {
  if (task.contains("facts")) return {.outcome = inspect(task, runtime)};
  if (!task.contains("describe")) return run_batch(task, runtime, progress, waits);
  Answer reply{.outcome = {.state = Outcome::State::done}};
  reply.outcome.output.text =
      ArtifactReader(
          Extent{.path = task["describe"], .offset = task.at("offset"), .size = task.at("size")})
          .describe();
  return reply;
} catch (const std::exception& error) {
  return {.outcome = to_error(error)};
}

}  // namespace dgprobe::pipeline
