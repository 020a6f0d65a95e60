#include "pipeline/hub/download.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <sys/file.h>
#include <unistd.h>

#include <array>
#include <chrono>
#include <fstream>
#include <thread>

#include "pipeline/core/text.hpp"
#include "pipeline/core/units.hpp"
#include "pipeline/hub/http.hpp"

namespace dgprobe::pipeline::hub {
namespace {

using namespace std::chrono_literals;

constexpr int kAttempts = 6;
/// The Hub counts requests over five minutes.
constexpr std::chrono::seconds kLongestWait = 15min;
constexpr double kMegabyte = 1e6;

struct RemoteFile {
  std::string path;
  std::string commit;
  std::string etag;
  int64_t size = 0;
};

/// `work` may set `attempt` back to 0 when it has got further.
template <class Work>
auto with_retries(const Work& work) {
  for (int attempt = 1;; ++attempt) {
    try {
      return work(attempt);
    } catch (const Busy& error) {
      // A second more, as the server has rounded.
      const std::chrono::seconds wait =
          error.wait > 0s ? error.wait + 1s
                          : 1s * (1U << static_cast<unsigned>(std::clamp(attempt - 1, 0, 3)));
      const std::string how_long = format_duration(static_cast<double>(wait.count()));
      if (wait > kLongestWait)
        throw Unreachable(fmt::format("{}; it asks for a wait of {}", error.what(), how_long));
      if (attempt >= kAttempts) throw;
      fmt::println(stderr, "  {}; trying again in {}", error.what(), how_long);
      std::this_thread::sleep_for(wait);
    } catch (const Unreachable& error) {
      if (attempt >= kAttempts) throw;
      fmt::println(stderr, "  {}; trying again", error.what());
      std::this_thread::sleep_for(60ms * (1U << static_cast<unsigned>(attempt)));
    }
  }
}

std::string address(const Repository& repository, const std::string& revision,
                    const std::string& path) {
  return fmt::format("/{}/resolve/{}/{}", repository.name,
                     replaced(revision, {{"/", "%2F"}, {"+", "%2B"}}), path);
}

[[noreturn]] void refused(long status, bool from_elsewhere = false) {
  const char* advice =
      from_elsewhere
          ? "; HF_ENDPOINT redirects to another server, which is not given the token, so "
            "name that one if the model is private or gated"
          : "; check the name, and set HF_TOKEN if it is private or gated";
  throw std::runtime_error(fmt::format("the Hub refused it with HTTP {}{}", status,
                                       status == 401 || status == 403 ? advice : ""));
}

/// The first of `paths` that the revision has.
RemoteFile locate(const Repository& repository, const std::string& revision,
                  const std::vector<std::string>& paths) {
  for (const std::string& path : paths) {
    auto [status, headers, from_elsewhere] = head(address(repository, revision, path));
    if (headers["x-error-code"] == "RevisionNotFound")
      throw std::runtime_error("the Hub has no such revision of it");
    if (status == 404) continue;
    if (status >= 400) refused(status, from_elsewhere);
    // A large file is a link to other storage.
    const bool linked = headers.contains("x-linked-etag");
    const std::string size = headers[linked ? "x-linked-size" : "content-length"];
    const RemoteFile file{
        .path = path,
        .commit = headers["x-repo-commit"],
        .etag = replaced(headers[linked ? "x-linked-etag" : "etag"], {{"W/", ""}, {"\"", ""}}),
        .size = std::strtoll(size.c_str(), nullptr, 10)};
    // Both of these become file names.
    if (!is_commit(file.commit) || file.etag.empty() ||
        file.etag.find_first_not_of("0123456789abcdef-") != std::string::npos) {
      throw std::runtime_error(
          "the server did not answer as the Hub does; check HF_ENDPOINT and any proxy");
    }
    return file;
  }
  throw std::runtime_error(fmt::format("the Hub has no such model, or it lacks {}", paths.front()));
}

/// A large file's tag is its SHA-256, and a small one's is Git's hash of it.
bool is_intact(const fs::path& path, const RemoteFile& file) {
  const auto size = static_cast<int64_t>(fs::file_size(path));
  const bool by_git = is_commit(file.etag);
  if (!by_git && file.etag.size() != 64) return size == file.size;
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> hash(EVP_MD_CTX_new(),
                                                                     EVP_MD_CTX_free);
  EVP_DigestInit(hash.get(), by_git ? EVP_sha1() : EVP_sha256());
  const std::string header = fmt::format("blob {}", size);
  if (by_git) EVP_DigestUpdate(hash.get(), header.c_str(), header.size() + 1);
  std::ifstream content(path, std::ios::binary);
  for (std::array<char, 1 << 16> block{}; content.read(block.data(), block.size()).gcount() > 0;)
    EVP_DigestUpdate(hash.get(), block.data(), static_cast<size_t>(content.gcount()));
  std::array<unsigned char, EVP_MAX_MD_SIZE> digest{};
  unsigned length = 0;
  EVP_DigestFinal(hash.get(), digest.data(), &length);
  return fmt::format("{:02x}", fmt::join(digest.begin(), digest.begin() + length, "")) == file.etag;
}

void show_progress(const RemoteFile& file, int64_t bytes) {
  static const bool terminal = isatty(STDERR_FILENO) != 0;
  static auto due = std::chrono::steady_clock::now();
  const bool done = bytes == file.size;
  if (!done && std::chrono::steady_clock::now() < due) return;
  due = std::chrono::steady_clock::now() + (terminal ? 200ms : 10s);
  fmt::print(stderr, "  {}: {:.1f} of {:.1f} MB{}", file.path,
             static_cast<double>(bytes) / kMegabyte, static_cast<double>(file.size) / kMegabyte,
             terminal && !done ? '\r' : '\n');
}

void fetch_blob(const Repository& repository, const RemoteFile& file, const fs::path& blob) {
  const fs::path partial = blob.string() + ".incomplete";
  const Descriptor out(partial, O_WRONLY | O_CREAT);
  auto furthest = static_cast<int64_t>(fs::file_size(partial));
  with_retries([&](int& attempt) {
    const auto have = static_cast<int64_t>(fs::file_size(partial));
    if (have < file.size || have == 0) {
      const long status =
          get(address(repository, file.commit, file.path), have,
              [&](int64_t at, std::string_view bytes) {
                const int64_t end = at + std::ssize(bytes);
                if (file.size > 0 && end > file.size)
                  throw std::runtime_error(file.path + " is longer than the Hub said");
                if (pwrite(out.get(), bytes.data(), bytes.size(), at) != std::ssize(bytes))
                  throw_errno("cannot write " + partial.string());
                if (end > furthest) attempt = 0;
                furthest = std::max(furthest, end);
                show_progress(file, end);
              });
      if (status / 100 != 2) refused(status);
    }
    if (is_intact(partial, file)) return;
    fs::resize_file(partial, 0);
    throw Unreachable(file.path + " does not match its hash");
  });
  move_into_place(partial, blob);
}

void add_to_cache(const Repository& repository, const RemoteFile& file) {
  const fs::path folder = repository.folder();
  const fs::path blob = folder / "blobs" / file.etag;
  const fs::path link = repository.snapshot(file.commit) / file.path;
  const fs::path locks = folder.parent_path() / ".locks" / folder.filename();
  for (const fs::path& parent : {blob.parent_path(), link.parent_path(), locks})
    fs::create_directories(parent);
  const Descriptor lock(locks / (file.etag + ".lock"), O_RDWR | O_CREAT);
  if (flock(lock.get(), LOCK_EX) != 0) throw_errno("cannot lock the cache in " + locks.string());
  if (!fs::exists(blob)) fetch_blob(repository, file, blob);
  if (fs::exists(link)) return;
  fs::remove(link);
  fs::create_symlink(blob.lexically_relative(link.parent_path()), link);
}

/// Notes that the commit lacks those of `paths` that come before `found`. This only saves asking
/// again, so a cache that cannot be written is no fault.
void note_absences(const fs::path& folder, const std::vector<std::string>& paths,
                   const std::string& found) {
  for (auto path = paths.begin(); *path != found; ++path) {
    std::error_code ignored;
    fs::create_directories((folder / *path).parent_path(), ignored);
    std::ofstream(folder / *path).close();
  }
}

/// Returns the bytes that the cache lacked.
int64_t fetch_missing(const Repository& repository, const std::string& commit, const Wanted& wanted,
                      bool dry_run) {
  const fs::path snapshot = repository.snapshot(commit);
  std::vector<RemoteFile> missing;
  int64_t bytes = 0;
  for (const auto& paths : wanted) {
    if (find_file(snapshot, paths) == repository.best_possible(commit, paths)) continue;
    const RemoteFile file = with_retries([&](int&) { return locate(repository, commit, paths); });
    if (!dry_run) note_absences(repository.absences(commit), paths, file.path);
    if (find_file(snapshot, {file.path})) continue;
    missing.push_back(file);
    bytes += std::max<int64_t>(file.size, 1);
  }
  if (dry_run || missing.empty()) return bytes;
  fmt::println(stderr, "Downloading {} at commit {}: {:.0f} MB", repository.name, commit,
               static_cast<double>(bytes) / kMegabyte);
  for (const RemoteFile& file : missing) add_to_cache(repository, file);
  return bytes;
}

}  // namespace

Snapshot download(const Repository& repository, const Wanted& wanted, bool dry_run) {
  const std::string cached = repository.cached_commit();
  const bool has_copy = cache_fault(repository, wanted).empty();
  Snapshot snapshot;
  try {
    snapshot.commit = with_retries([&](int& attempt) {
      if (has_copy) attempt = kAttempts;
      return locate(repository, repository.revision, wanted.front()).commit;
    });
  } catch (const Unreachable& error) {
    if (!has_copy) throw Unreachable(fmt::format("the Hub cannot be reached: {}", error.what()));
    fmt::println(stderr, "The Hub cannot be reached ({}), so {} comes from the cache.",
                 error.what(), repository.name);
    return {.commit = cached};
  }

  snapshot.missing_bytes = fetch_missing(repository, snapshot.commit, wanted, dry_run);
  if (dry_run && snapshot.missing_bytes > 0) return snapshot;
  Wanted shards;
  const fs::path folder = repository.snapshot(snapshot.commit);
  for (const auto& paths : wanted) {
    for (const std::string& shard : shards_of(folder, find_file(folder, paths).value_or("")))
      shards.push_back({shard});
  }
  snapshot.missing_bytes = fetch_missing(repository, snapshot.commit, shards, dry_run);
  if (dry_run) return snapshot;
  if (snapshot.commit != cached)
    write_atomically(repository.folder() / "refs" / repository.revision, snapshot.commit);
  return {.commit = snapshot.commit};
}

}  // namespace dgprobe::pipeline::hub
