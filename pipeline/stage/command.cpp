// The one stage that is part of the engine: a user's shell line.

#include <fmt/format.h>

#include <algorithm>

#include "pipeline/core/digest.hpp"
#include "pipeline/core/memory.hpp"
#include "pipeline/core/process.hpp"
#include "pipeline/stage/stage.hpp"

namespace dgprobe::pipeline {
namespace {

/// Sets Bash up to run the line in $2 as `sh -e` would.
constexpr std::string_view kShell = R"sh(
dg_line=$2; shift 2
shopt -s xpg_echo
shopt -s inherit_errexit 2>/dev/null
set -e
)sh";

/// Has it also stop where an early command of a pipe has failed.
///
/// `pipefail` would not do: it fails `yes | head`, and takes the wrong branch after `… | grep -q
/// x`. So each pipe's statuses are judged afterwards, by a trap before the next command. Bash names
/// a command as it prints it in a function, which is how the trap finds the pipe in the line.
constexpr std::string_view kPipeWatch = R"sh(
dg_shell=$$ dg_log=/proc/$PPID/fd/2 dg_pipe= dg_commands=() dg_judged=
eval "dg_text() { :
$dg_line

}"
dg_text=$(declare -f dg_text); unset -f dg_text
# Python and some others do not die of SIGPIPE, but report it and exit.
dg_was_cut_off() {
  local leaves='(^|\| )(head|read|sed .*q|.?awk .*exit|.?grep .*-[a-zA-Z]*[qm])'
  [[ $dg_pipe =~ $leaves ]] && tac $dg_log | sed '/^dgprobe: /q' |
    grep -qiE 'broken pipe|EPIPE|SIGPIPE|signal 13'
}
dg_judge() {
  local i status ending answers='^(.?grep|diff|cmp) '
  # The statuses outlast the start of a loop, a function or a subshell.
  [[ ${dg_statuses[*]} == "$dg_judged" ]] && ((${#dg_commands[@]} < 2)) && return
  dg_judged=${dg_statuses[*]}
  for ending in ' || true' ' || :' '; then' '; do'; do
    [[ $dg_text == *"$dg_pipe$ending"* ]] && return
  done
  for ((i = 0; i + 1 < ${#dg_statuses[@]}; ++i)); do
    status=${dg_statuses[i]}
    ((status == 0 || status == 141)) && continue
    ((status == 1 && ${#dg_commands[@]} == ${#dg_statuses[@]})) &&
      [[ ${dg_commands[i]} =~ $answers ]] && continue
    if dg_was_cut_off; then
      echo "dgprobe: the end of that pipe had read all that it needed" >>$dg_log
      return
    fi
    printf 'sh: command %d of a pipe failed: %s\n' $((i + 1)) "$dg_pipe" >>$dg_log
    trap - DEBUG RETURN
    exit "$status"
  done
}
dg_trap='{
  dg_statuses=("${PIPESTATUS[@]}") dg_next=$BASH_COMMAND
  if [[ ${FUNCNAME-} == dg_* ]]; then :
  elif [[ $dg_text == *"$dg_pipe | $dg_next"* ]]; then
    dg_pipe+=" | $dg_next" dg_commands+=("$dg_next")
  else
    ((${#dg_statuses[@]} < 2)) || dg_judge || :
    ((BASHPID == dg_shell)) || { dg_shell=$BASHPID; trap "$dg_trap" EXIT; }
    dg_pipe=$dg_next dg_commands=("$dg_next")
  fi
} 2>/dev/null'
set -T
trap "$dg_trap" DEBUG RETURN
)sh";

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
  const std::string line = context.text("run");
  Command command{
      .words = {"/bin/bash", "--norc", "-c", R"(eval "$1"; eval "$dg_line"$'\n\nexit')", "sh",
                fmt::format("{}{}", kShell, line.contains('|') ? kPipeWatch : ""), line},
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
                    .doc = "For Bash. It stops at the first command that fails, and nothing is "
                           "pasted into it."},
                   {.name = "files",
                    .type = Type::files,
                    .fallback = no_files(),
                    .doc = "What it reads besides its inputs and the files that the line names.",
                    .by_path = true}},
        .output = "files",
        .writes = "whatever it leaves in `$DG_OUT`.",
        .cost = {.passes = 1000},
        .open = true,
    },
    run);

}  // namespace
}  // namespace dgprobe::pipeline
