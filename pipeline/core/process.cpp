#include "pipeline/core/process.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <fstream>
#include <memory>
#include <thread>

#include "pipeline/core/digest.hpp"

namespace dgprobe::pipeline {
namespace {

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot start a program");
    reader = std::make_unique<Descriptor>(ends[0]);
    writer = std::make_unique<Descriptor>(ends[1]);
  }

  std::unique_ptr<Descriptor> reader;
  std::unique_ptr<Descriptor> writer;
};

/// The words, and a null after them.
std::vector<char*> pointers(const std::vector<std::string>& words) {
  std::vector<char*> list(words.size() + 1);
  std::ranges::transform(words, list.begin(),
                         [](const std::string& word) { return const_cast<char*>(word.c_str()); });
  return list;
}

std::vector<std::string> whole_environment(const Command& command) {
  const std::vector<std::string>& own = command.environment;
  std::vector<std::string> all = own;
  for (char* const* variable = environ; *variable != nullptr; ++variable) {
    const std::string_view name(*variable, std::strcspn(*variable, "=") + 1);
    if (!name.starts_with("DG_") &&
        std::ranges::none_of(command.withheld,
                             [&](const std::string& start) { return name.starts_with(start); }) &&
        std::ranges::none_of(own, [&](const std::string& ours) { return ours.starts_with(name); }))
      all.emplace_back(*variable);
  }
  return all;
}

/// `streams` are the child's first three descriptors. With a `group` of 0 it leads a new one.
pid_t spawn(const Command& command, std::array<int, 3> streams, pid_t group) {
  const std::vector<std::string> variables = whole_environment(command);
  const std::vector<char*> arguments = pointers(command.words);
  const std::vector<char*> environment = pointers(variables);
  volatile int error = 0;
  // A fork would copy the page tables of a loaded model for each command, and posix_spawn cannot
  // change the folder in the oldest C library that we support.
  const pid_t pid = vfork();  // NOLINT(bugprone-unsafe-functions)
  if (pid == 0) {
    setpgid(0, group);
    // A service manager may have left it ignored, and `yes | head` relies on it.
    std::ignore = std::signal(SIGPIPE, SIG_DFL);
    for (int stream = 0; stream < 3; ++stream) dup2(streams[stream], stream);
    if (command.folder.empty() || chdir(command.folder.c_str()) == 0)
      execvpe(arguments[0], arguments.data(), environment.data());
    error = errno;
    _exit(127);
  }
  if (pid > 0 && error == 0) return pid;
  if (pid > 0) {
    waitpid(pid, nullptr, 0);
    errno = error;
  }
  throw_errno("cannot start " + command.words[0]);
}

/// A shell that leads the group of our children. It waits for the end of a pipe that only this
/// process writes to. Then it kills whatever has inherited our mark, as a program may have left the
/// group, and the group.
constexpr const char* kWatch = R"sh(trap '' HUP INT TERM; read -r _
for p in $(grep -lzx "$0" /proc/[0-9]*/environ); do p=${p#/proc/}; kill -9 "${p%/*}"; done
kill -9 0)sh";

class Watchdog {
 public:
  pid_t group() {
    if (pid_ > 0 && waitpid(pid_, nullptr, WNOHANG) == 0) return pid_;
    lifeline_ = std::make_unique<Pipe>();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    const Descriptor nowhere("/dev/null", O_WRONLY);
    pid_ = spawn({.words = {"/bin/sh", "-c", kWatch, mark}},
                 {lifeline_->reader->get(), nowhere.get(), nowhere.get()}, 0);
    return pid_;
  }

  /// Whether a program has left us an orphan in our session, after a moment for it to end.
  [[nodiscard]] bool has_orphans() const {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(1);
    for (;; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
      bool found = false;
      std::ifstream children("/proc/thread-self/children");
      for (pid_t child = 0; children >> child;) {
        // Our own workers stay in our group.
        if (child != pid_ && getpgid(child) != getpgrp() && waitpid(child, nullptr, WNOHANG) == 0 &&
            getsid(child) == getsid(0))
          found = true;
      }
      if (!found) return false;
      if (std::chrono::steady_clock::now() > deadline) return true;
    }
  }

  /// Has it kill what is left, and waits for that.
  void clear() {
    lifeline_.reset();
    while (waitpid(-pid_, nullptr, 0) > 0) {
    }
    pid_ = 0;
  }

  const std::string mark = "DGPROBE_OWNER_" + random_digest() + "=1";

 private:
  std::unique_ptr<Pipe> lifeline_;
  pid_t pid_ = 0;
};

}  // namespace

Finished run_command(Command command) {
  static Watchdog watchdog;
  if (!command.delegates) command.environment.push_back(watchdog.mark);
  const Descriptor nothing("/dev/null", O_RDONLY);
  Pipe output;
  const int writer = output.writer->get();
  const pid_t pid =
      spawn(command,
            {nothing.get(), command.capture == Capture::nothing ? STDOUT_FILENO : writer,
             command.capture == Capture::output_and_errors ? writer : STDERR_FILENO},
            watchdog.group());
  output.writer.reset();
  Finished finished{.status = 0, .output = read_all(*output.reader, command.words[0])};
  rusage usage{};
  wait4(pid, &finished.status, 0, &usage);
  finished.peak_memory = usage.ru_maxrss << 10;
  finished.unfinished = watchdog.has_orphans();
  if (finished.unfinished) watchdog.clear();
  return finished;
}

std::string describe_status(int status) {
  if (!WIFSIGNALED(status)) return fmt::format("exited with status {}", WEXITSTATUS(status));
  return fmt::format("died: {}", strsignal(WTERMSIG(status)));
}

}  // namespace dgprobe::pipeline
