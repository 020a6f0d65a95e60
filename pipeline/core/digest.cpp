#include "pipeline/core/digest.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <array>
#include <random>

#define XXH_INLINE_ALL
#include <xxhash.h>

namespace dgprobe::pipeline {
namespace {

Digest to_digest(XXH128_hash_t hash) {
  return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace

bool is_digest(std::string_view text) {
  return text.size() == 32 && text.find_first_not_of("0123456789abcdef") == std::string::npos;
}

Digest random_digest() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

Digest digest_of(std::string_view bytes) {
  return to_digest(XXH3_128bits(bytes.data(), bytes.size()));
}

Digest digest_of_file(const fs::path& path) {
  const Descriptor file(path, O_RDONLY);
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);
  std::array<char, 1 << 16> block;  // NOLINT(*-member-init)
  while (const ssize_t size = read(file.get(), block.data(), block.size())) {
    if (size < 0) throw_errno("cannot read " + path.string());
    XXH3_128bits_update(&state, block.data(), static_cast<size_t>(size));
  }
  return to_digest(XXH3_128bits_digest(&state));
}

}  // namespace dgprobe::pipeline
