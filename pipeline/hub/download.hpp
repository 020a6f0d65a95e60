#pragma once

#include "pipeline/hub/cache.hpp"

namespace dgprobe::pipeline::hub {

struct Snapshot {
  std::string commit;
  int64_t missing_bytes = 0;  ///< What a dry run left undone.
};

/// Brings the cache up to the revision's present commit, with progress on standard error. Downloads
/// resume, are tried again, and are checked against their hash. If the Hub cannot be reached, a
/// whole snapshot in the cache will do.
Snapshot download(const Repository& repository, const Wanted& wanted, bool dry_run);

}  // namespace dgprobe::pipeline::hub
