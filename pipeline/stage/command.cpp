// The one stage that is part of the engine: a user's shell line.

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/core/digest.hpp"
#include "pipeline/core/memory.hpp"
#include "pipeline/core/process.hpp"
#include "pipeline/stage/stage.hpp"

namespace dgprobe::pipeline {
namespace {

/// Copies, so that no command can change what the store holds.
void lay_out_inputs(const Context& context, const fs::path& folder) {
  fs::create_directory(folder);
  for (const std::string& input : context.input_names()) {
    fs::create_directory(folder / input);
    for (const InputItem& file : context.inputs(input)) {
      const fs::path copy = folder / input / file.label;
      fs::create_directories(copy.parent_path());
      fs::copy_file(file.path, copy);
    }
  }
}

void gather_outputs(Context& context, const fs::path& folder) {
  std::vector<fs::directory_entry> entries(fs::recursive_directory_iterator(folder), {});
  std::ranges::sort(entries);
  // Links first, as they may lead to the other files.
  for (const fs::directory_entry& entry : entries) {
    if (!entry.is_symlink() &&
        (entry.is_directory() || (entry.is_regular_file() && entry.hard_link_count() == 1)))
      continue;
    if (!entry.is_regular_file()) {
      throw std::runtime_error(
          fmt::format("$DG_OUT/{} is neither a file, a link to one, nor a folder",
                      entry.path().lexically_relative(folder).string()));
    }
    const fs::path copy = context.scratch() / "linked";
    fs::copy_file(entry, copy);
    fs::rename(copy, entry);
  }
  for (const fs::directory_entry& entry : entries) {
    const std::string name = entry.path().lexically_relative(folder).string();
    if (!is_utf8(name))
      throw std::runtime_error(fmt::format("the name $DG_OUT/{} is not UTF-8", name));
    if (!entry.is_directory()) context.add_file(name, entry);
  }
}

/// A list is JSON, in which whatever reads as a number is one.
std::string variable_text(Json value) {
  if (!value.is_array()) return to_plain(value);
  for (Json& element : value) {
    const Json number = Json::parse(to_plain(element), nullptr, /*allow_exceptions=*/false);
    if (number.is_number()) element = number;
  }
  return to_line(value);
}

void run(Context& context) {
  // Not where a process that has outlived an earlier attempt would write.
  const std::string attempt = random_digest().substr(0, 8);
  const fs::path in = context.scratch() / ("in-" + attempt);
  const fs::path out = context.scratch() / ("out-" + attempt);
  lay_out_inputs(context, in);
  fs::create_directory(out);
  Command command{.words = {"/bin/sh", "-ec", context.text("run")},
                  .folder = context.folder(),
                  .environment = {"DG_IN=" + in.string(), "DG_OUT=" + out.string(),
                                  fmt::format("DG_CPUS={}", context.threads())},
                  .capture = Capture::nothing};
  for (const auto& [name, value] : context.params().items()) {
    if (name != "run" && name != "files")
      command.environment.push_back("DG_" + name + "=" + variable_text(value));
  }
  const Finished finished = run_command(command);
  if (finished.status != 0)
    throw std::runtime_error("the command " + describe_status(finished.status));
  if (finished.unfinished)
    throw std::runtime_error(
        "the command left a process running, so its output may not be whole; `wait` for it, or "
        "kill it");
  if (finished.peak_memory > peak_memory() + kMebibyte)
    context.set_programs_peak(finished.peak_memory);
  gather_outputs(context, out);
}

const Stage stage(
    {
        .name = "command",
        .summary =
            "Runs a shell line in the experiment's folder. It may have any inputs, which are under "
            "`$DG_IN/<name>/`, and any further parameters and grid axes, which are `$DG_<name>`.",
        .params = {{.name = "run",
                    .type = Type::text,
                    .doc = "For `sh -e`. Nothing is pasted into it."},
                   {.name = "files",
                    .type = Type::files,
                    .fallback = no_files(),
                    .doc = "What it reads besides its inputs, such as its script.",
                    .by_path = true}},
        .output = "files",
        .writes = "whatever it leaves in `$DG_OUT`.",
        .cost = {.passes = 1000},
        .open = true,
    },
    run);

}  // namespace
}  // namespace dgprobe::pipeline
