#include "pipeline/run/worker_pool.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "pipeline/core/interrupt.hpp"
#include "pipeline/core/process.hpp"

namespace dgprobe::pipeline {
namespace {

[[noreturn]] void become_worker(const fs::path& program, int socket, pid_t driver,
                                const std::string& gpu) {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (getppid() == driver) {
    dup2(STDERR_FILENO, STDOUT_FILENO);  // standard output belongs to the driver
    dup2(socket, kWorkerSocket);
    fcntl(kWorkerSocket, F_SETFD, 0);
    if (!gpu.empty()) setenv("CUDA_VISIBLE_DEVICES", gpu.c_str(), 1);
    execl(program.c_str(), program.c_str(), nullptr);
    std::perror(program.c_str());
  }
  _exit(127);
}

std::string describe_death(int status) {
  const bool killed = WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL;
  return "the worker " + describe_status(status) +
         (killed ? " (out of memory? try a smaller --memory)" : "");
}

}  // namespace

struct WorkerPool::Worker {
  Worker(pid_t process, int socket) : pid(process), channel(socket) {}

  /// Returns the status of wait(2).
  [[nodiscard]] int end() const {
    kill(pid, SIGKILL);
    int status = 0;
    waitpid(pid, &status, 0);
    return status;
  }

  pid_t pid;
  Channel channel;
  std::optional<size_t> gpu;
  bool busy = false;
  size_t task = 0;
  int64_t resident = 0;
};

WorkerPool::WorkerPool(fs::path program, std::vector<Gpu> gpus)
    : program_(std::move(program)), gpus_(std::move(gpus)) {}

WorkerPool::~WorkerPool() { stop(); }

void WorkerPool::stop() {
  for (const auto& worker : workers_) kill(worker->pid, SIGKILL);
  for (const auto& worker : std::exchange(workers_, {})) std::ignore = worker->end();
}

Outcome WorkerPool::ask(const Json& task) {
  for (int attempt = 1;; ++attempt) {
    submit(0, task);
    std::optional<Reply> reply;
    while (!reply) reply = wait(std::chrono::seconds(1));
    if (!reply->outcome.failed_by(Outcome::Cause::death) || attempt == kAttemptsAfterDeath)
      return reply->outcome;
  }
}

size_t WorkerPool::free_gpu() const {
  size_t gpu = 0;
  while (std::ranges::any_of(
      workers_, [&](const auto& worker) { return worker->busy && worker->gpu == gpu; }))
    ++gpu;
  return gpu;
}

void WorkerPool::submit(size_t id, const Json& task) {
  const std::optional<size_t> gpu =
      task.value("device", "cpu") == "cpu" ? std::nullopt : std::optional(free_gpu());
  auto idle = std::ranges::find_if(
      workers_, [&](const auto& worker) { return !worker->busy && worker->gpu == gpu; });
  if (idle == workers_.end()) {
    defer_interrupts();
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
      throw_errno("cannot start a worker");
    }
    const Descriptor far_end(ends[1]);
    const pid_t driver = getpid();
    const pid_t pid = fork();
    if (pid == 0)
      become_worker(program_, far_end.get(), driver, gpu && !gpus_.empty() ? gpus_[*gpu].id : "");
    if (pid < 0) throw_errno("cannot start a worker");
    idle = workers_.insert(idle, std::make_unique<Worker>(pid, ends[0]));
  }
  (*idle)->gpu = gpu;
  (*idle)->busy = true;
  (*idle)->task = id;
  (*idle)->channel.send(task);
}

void WorkerPool::limit_idle_memory(int64_t bytes) {
  std::erase_if(workers_, [&](const std::unique_ptr<Worker>& worker) {
    if (worker->busy) return false;
    if (worker->resident > bytes) {
      std::ignore = worker->end();
      return true;
    }
    bytes -= worker->resident;
    return false;
  });
}

Reply WorkerPool::receive(size_t index) {
  Worker& worker = *workers_[index];
  if (const std::optional<Json> message = worker.channel.receive()) {
    Reply reply{message->get<Answer>(), worker.task};
    worker.busy = reply.outcome.is(Outcome::State::running);
    if (!worker.busy) worker.resident = reply.resident;
    return reply;
  }
  Reply reply{{.outcome = Outcome::failure(describe_death(worker.end()), Outcome::Cause::death)},
              worker.task};
  workers_.erase(workers_.begin() + static_cast<std::ptrdiff_t>(index));
  return reply;
}

std::optional<Reply> WorkerPool::wait(std::chrono::milliseconds timeout) {
  std::vector<pollfd> sockets;
  for (size_t i = 0; i < workers_.size(); ++i) {
    const Worker& worker = *workers_[i];
    if (worker.channel.has_message()) return receive(i);
    sockets.push_back(
        {.fd = worker.busy ? worker.channel.socket() : -1, .events = POLLIN, .revents = 0});
  }
  if (poll(sockets.data(), sockets.size(), static_cast<int>(timeout.count())) < 0 &&
      errno != EINTR) {
    throw_errno("cannot wait for the workers");
  }
  throw_if_interrupted();
  for (size_t i = 0; i < sockets.size(); ++i) {
    if (sockets[i].revents != 0) return receive(i);
  }
  return std::nullopt;
}

}  // namespace dgprobe::pipeline
