// Locks on single bytes of one file, which need not be that long. They are Linux's open file
// description locks: the kernel drops one when its holder dies, and on NFS the server keeps them.
#pragma once

#include <cstdint>
#include <memory>

#include "pipeline/core/files.hpp"

namespace dgprobe::pipeline {

/// Held until it is destroyed. Null if it was not taken.
using Lock = std::unique_ptr<Descriptor>;

enum class Access : std::uint8_t { shared, exclusive };

Lock try_lock(const fs::path& file, int64_t byte, Access access);
Lock wait_for_lock(const fs::path& file, int64_t byte, Access access);

}  // namespace dgprobe::pipeline
