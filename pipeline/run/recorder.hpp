#pragma once

#include "pipeline/run/run.hpp"
#include "pipeline/store/run_record.hpp"

namespace dgprobe::pipeline {

/// Tells gc what a live run needs, and at its end leaves its record.
class Recorder {
 public:
  explicit Recorder(const Session& session);

  /// Once this returns, gc leaves these keys' results alone.
  void will_need(const std::vector<Digest>& keys);

  /// The commit of the experiment's folder, with "-dirty" if files differ from it, or empty.
  const std::string& git_commit();

  void finish(const RunReport& report);

 private:
  const Session& session_;
  RunHeader header_;
  fs::path folder_;
  /// Shows gc that the run is alive.
  Lock claim_;
  bool asked_git_ = false;
};

}  // namespace dgprobe::pipeline
