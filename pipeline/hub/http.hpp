#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>

namespace dgprobe::pipeline::hub {

/// A fault that may pass: no connection, a broken one, or a server that is busy.
class Unreachable : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The server has too many requests. `wait` is for how long, or 0 if it does not say.
class Busy : public Unreachable {
 public:
  Busy(const std::string& message, std::chrono::seconds asked)
      : Unreachable(message), wait(asked) {}
  std::chrono::seconds wait;
};

struct Response {
  long status = 0;
  /// By their lower-case names.
  std::map<std::string, std::string> headers;
  /// It came from another host or port than the endpoint's, which did not get the token.
  bool from_elsewhere = false;
};

/// Requests go to $HF_ENDPOINT, with the user's token, proxy and certificates. The token is not
/// sent on to another host or port, and no message holds it or an address.
///
/// This one follows redirects until an answer describes the file.
Response head(const std::string& path);

/// Asks for the bytes from `offset` on. `receive` gets them with their own offset, which is 0 again
/// if the server cannot resume. Returns the status.
long get(const std::string& path, int64_t offset,
         const std::function<void(int64_t, std::string_view)>& receive);

}  // namespace dgprobe::pipeline::hub
