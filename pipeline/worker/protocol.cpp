#include "pipeline/worker/protocol.hpp"

#include <sys/socket.h>

#include <array>
#include <cerrno>

namespace dgprobe::pipeline {

void Channel::send(const Json& message) const {
  const std::string line = to_line(message) + '\n';
  for (std::string_view rest = line; !rest.empty();) {
    const ssize_t sent = ::send(socket(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) return;
    if (sent > 0) rest.remove_prefix(static_cast<size_t>(sent));
  }
}

std::optional<Json> Channel::receive() {
  size_t end = buffer_.find('\n');
  while (end == std::string::npos) {
    std::array<char, 1 << 14> block{};
    const ssize_t size = recv(socket(), block.data(), block.size(), 0);
    if (size < 0 && errno == EINTR) continue;
    if (size <= 0) return std::nullopt;
    const size_t searched = buffer_.size();
    buffer_.append(block.data(), static_cast<size_t>(size));
    end = buffer_.find('\n', searched);
  }
  Json message = Json::parse(std::string_view(buffer_).substr(0, end));
  buffer_.erase(0, end + 1);
  return message;
}

}  // namespace dgprobe::pipeline
