#include "pipeline/run/worker.hpp"

#include <fmt/chrono.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <chrono>

#include "pipeline/core/memory.hpp"
#include "pipeline/run/build_id.hpp"
#include "pipeline/run/protocol.hpp"
#include "pipeline/stage/manifest.hpp"
#include "pipeline/stage/source_tree.hpp"
#include "pipeline/stage/stage.hpp"
#include "pipeline/store/key.hpp"
#include "pipeline/store/store.hpp"

namespace dgprobe::pipeline {
namespace {

using Clock = std::chrono::steady_clock;

void write_manifest(const Runtime& runtime, const fs::path& root, const fs::path& path) {
  SourceTree sources(root);
  const std::string folder = fs::path(runtime.source).parent_path().string();
  std::set<std::string> shared = sources.reachable_from(runtime.source);
  std::erase_if(shared, [&](const std::string& file) { return !file.starts_with(folder); });

  Manifest manifest{.build = build_id(), .versions = runtime.versions(), .stages = {}};
  for (const Stage* stage : Stage::all()) {
    Declaration& declaration = manifest.stages.emplace_back(stage->declaration);
    std::set<std::string> files = sources.reachable_from(declaration.source);
    files.insert(shared.begin(), shared.end());
    declaration.code = digest_of(sources.digest(files) + to_line(runtime.versions()));
  }
  const auto unreached = sources.unreached(folder);
  if (!unreached.empty()) {
    throw std::runtime_error(
        fmt::format("no stage's code digest covers {}: a .cpp file must define a stage, or sit "
                    "beside the header of the same name that a stage includes",
                    fmt::join(unreached, ", ")));
  }
  std::ranges::sort(manifest.stages, {}, &Declaration::name);
  manifest.write(path);
}

const Stage& find_stage(const Json& task) {
  if (task.at("build") != build_id()) {
    throw std::runtime_error("the worker was rebuilt after this run was planned; run again");
  }
  return **std::ranges::find(Stage::all(), task.at("stage").get<std::string>(),
                             [](const Stage* stage) { return stage->declaration.name; });
}

/// The key was made from the files as they were when the run began.
void check_files_are_unchanged(const Stage& stage, const Json& params) {
  for (const Param& param : stage.declaration.params) {
    if (!param.is_path()) continue;
    for (const Json& file : params.at(param.name).at("files")) {
      const std::string path = file.at("path");
      if (file.at("digest") != digest_of_file(path)) {
        throw std::runtime_error(path + " changed during the run; run again");
      }
    }
  }
}

Json inspect(const Json& task, const Runtime& runtime) {
  const Stage& stage = find_stage(task);
  const Context context(task, {}, {});
  Json facts;
  runtime.around(context, [&] { facts = stage.inspect(context); });
  check_files_are_unchanged(stage, task.at("params"));
  return {{"facts", facts}};
}

Output keep(const Products& products, const Store& store) {
  Output output{.items = {}, .files = {}, .text = products.text};
  for (const InputFile& item : products.items) {
    output.items.push_back({.name = item.name, .digest = store.add_item(item.path)});
  }
  for (const InputFile& file : products.files) {
    output.files.push_back({.name = file.name, .digest = store.add_file(file.path)});
  }
  return output;
}

Json run(const Json& task, const Runtime& runtime, const Channel& driver) {
  const Stage& stage = find_stage(task);
  const Clock::time_point start = Clock::now();
  const ScratchFolder scratch(task.at("scratch").get<std::string>());
  Context context(task, scratch.path(), [&, last = start](double fraction) mutable {
    if (Clock::now() - last < std::chrono::milliseconds(200)) return;
    last = Clock::now();
    driver.send({{"progress", fraction}});
  });
  Usage usage = runtime.around(context, [&] { stage.run(context); });
  check_files_are_unchanged(stage, task.at("params"));

  const Store store(task.at("store").get<std::string>());
  Output output = keep(context.finish(), store);
  usage.tasks = 1;
  usage.seconds = std::chrono::duration<double>(Clock::now() - start).count();
  usage.core_seconds = usage.seconds * context.threads();
  usage.peak_memory = peak_memory();
  output.usage = usage;

  Json provenance = keyed_fields(stage.declaration, task);
  provenance.update({{"finished", fmt::format("{:%FT%TZ}", std::chrono::floor<std::chrono::seconds>(
                                                               std::chrono::system_clock::now()))},
                     {"threads", task.at("threads")},
                     {"versions", runtime.versions()}});
  for (const auto& [name, value] : task.at("params").items()) {
    if (value.contains("origin")) provenance["params"][name]["origin"] = value["origin"];
  }
  store.add_record(task.at("key"), output, provenance);
  return {{"output", output}};
}

void serve(const Runtime& runtime) {
  Channel driver(kWorkerSocket);
  while (const std::optional<Json> task = driver.receive()) {
    Json reply;
    try {
      reply = task->contains("facts") ? inspect(*task, runtime) : run(*task, runtime, driver);
    } catch (const InputError& error) {
      reply = {{"error", error.what()}, {"bad_input", true}};
    } catch (const std::exception& error) {
      reply = {{"error", error.what()}, {"bad_input", false}};
    }
    reply["resident"] = release_memory();
    driver.send(reply);
  }
}

}  // namespace

int worker_main(std::span<char*> arguments, const Runtime& runtime) try {
  if (arguments.size() == 1) {
    serve(runtime);
  } else if (arguments.size() == 4 && std::string_view(arguments[1]) == "--manifest") {
    write_manifest(runtime, arguments[2], arguments[3]);
  } else {
    throw std::runtime_error("dgprobe starts this program; usage: [--manifest SOURCE_ROOT FILE]");
  }
  return 0;
} catch (const std::exception& error) {
  fmt::println(stderr, "dgprobe worker: {}", error.what());
  return 1;
}

}  // namespace dgprobe::pipeline
