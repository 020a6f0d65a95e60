#include "pipeline/core/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstring>
#include <optional>

namespace dgprobe::pipeline {

Finished run_command(const Command& command) {
  // All is made ready first, as the child of a process with threads may not allocate.
  const auto pointers = [](const std::vector<std::string>& words) {
    std::vector<char*> list;
    list.reserve(words.size());
    for (const std::string& word : words) list.push_back(const_cast<char*>(word.c_str()));
    return list;
  };
  std::vector<char*> arguments = pointers(command.words);
  std::vector<char*> environment = pointers(command.environment);
  for (char** variable = environ; *variable != nullptr; ++variable)
    environment.push_back(*variable);
  arguments.push_back(nullptr);
  environment.push_back(nullptr);

  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot start " + command.words[0]);
  const Descriptor reader(ends[0]);
  std::optional<Descriptor> writer(ends[1]);
  const pid_t pid = fork();
  if (pid < 0) throw_errno("cannot start " + command.words[0]);
  if (pid == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(ends[1], STDOUT_FILENO);
    if (command.with_errors) dup2(ends[1], STDERR_FILENO);
    if (command.folder.empty() || chdir(command.folder.c_str()) == 0)
      execvpe(arguments[0], arguments.data(), environment.data());
    std::perror(arguments[0]);
    _exit(127);
  }
  writer.reset();
  Finished finished;
  std::array<char, 1 << 12> block{};
  for (ssize_t size = 0; (size = read(reader.get(), block.data(), block.size())) > 0;)
    finished.output.append(block.data(), static_cast<size_t>(size));
  waitpid(pid, &finished.status, 0);
  return finished;
}

std::string describe_status(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("died: {}", strsignal(WTERMSIG(status)));
}

}  // namespace dgprobe::pipeline
