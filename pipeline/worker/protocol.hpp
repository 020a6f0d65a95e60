// The driver and a worker exchange lines of JSON over a socket. The driver sends a task:
//
//   {"build", "stage", "code", "params", "device", "threads", and then either
//    "facts": {input: {…}}                                          to inspect, or
//    "inputs": {input: [{"path", "digest", …}]}, "key", "store"     to run}
//
// A batch has its further tasks in "others", each with its "key" and only the "params" and "inputs"
// in which it differs. The stage is given "group" of them at a time. With a "family", their items
// go into packs and they share their records. A task with an output under "packed" has been
// computed before, and only has the items of its input "/packed" copied into files of their own.
//
// With "compare", the result is computed whatever the store has, and not kept. {"describe": path,
// "offset", "size"} asks for an artifact as text. The worker sends an `Answer` that is `running`
// any number of times, and then a last one. It has put the result in the store by then, so a
// finished task outlives the driver.
#pragma once

#include <optional>
#include <string>

#include "pipeline/core/files.hpp"
#include "pipeline/worker/answer.hpp"

namespace dgprobe::pipeline {

/// The descriptor on which a worker finds its end of the socket.
constexpr int kWorkerSocket = 3;
constexpr const char* kPackedInput = "/packed";

struct Reply : Answer {
  size_t id = 0;
};

class Channel {
 public:
  explicit Channel(int socket) : socket_(socket) {}

  [[nodiscard]] int socket() const { return socket_.get(); }
  /// If the other end has gone, the next `receive` says so.
  void send(const Json& message) const;
  /// Waits for a message. Returns nothing once the other end has gone.
  std::optional<Json> receive();
  /// Whether `receive` has a message that it has already read from the socket.
  [[nodiscard]] bool has_message() const { return buffer_.contains('\n'); }

 private:
  Descriptor socket_;
  std::string buffer_;
};

}  // namespace dgprobe::pipeline
