// dgprobe starts this to download a model. It is a program of its own so that a run with nothing to
// download does not load libcurl. Its argument and its output are each one JSON object.

#include <fmt/format.h>

#include "pipeline/core/json.hpp"
#include "pipeline/hub/download.hpp"

int main(int argc, char** argv) try {
  using namespace dgprobe::pipeline;
  Json reply;
  try {
    const Json request = Json::parse(argc == 2 ? argv[1] : "");
    const hub::Snapshot snapshot =
        hub::download({.name = request.at("name"), .revision = request.at("revision")},
                      request.at("wanted"), request.at("dry_run"));
    reply = {{"commit", snapshot.commit}, {"missing_bytes", snapshot.missing_bytes}};
  } catch (const std::exception& error) {
    reply = {{"error", error.what()}};
  }
  fmt::println("{}", to_line(reply));
  return 0;
} catch (...) {
  return 1;
}
