#pragma once

#include <functional>
#include <set>

#include "pipeline/core/ledger.hpp"
#include "pipeline/store/file_digests.hpp"

namespace dgprobe::pipeline {

/// A file to publish: a copy of `source`, or `text` if there is no source.
struct Publication {
  Published file;
  fs::path source{};
  std::string text{};
};

/// What publishing did, beside writing.
struct Clearance {
  /// The user's files that were in the way, and where they are now.
  std::map<fs::path, fs::path> moved;
  /// Earlier results that could have been taken for this run's.
  std::set<fs::path> removed;
};

/// Changes an output folder by one rule: only a file that a ledger has, and that is unchanged
/// since, is replaced or removed. Other runs wait while this object lives.
class OutputFolder {
 public:
  /// `is_input` says whether the run reads a file, or anything in a folder.
  OutputFolder(fs::path out, FileDigests& digests, std::function<bool(const fs::path&)> is_input);

  /// Whether the folder lacks this content there.
  [[nodiscard]] bool lacks(const Published& file) const;
  /// The input that writing the file would replace, or an empty path.
  [[nodiscard]] fs::path input_in_way(const Published& file) const;

  /// Writes the files, and notes them in the named ledger. It removes what that ledger has of the
  /// nodes that are `superseded`, and the rest of any node's files if one of them is replaced.
  void publish(const std::string& name, const std::vector<Publication>& files,
               const std::function<bool(const std::string& node)>& superseded,
               Clearance& clearance);

 private:
  /// The file's own place if something is there, or what stands where it needs a folder, or empty.
  [[nodiscard]] fs::path obstacle(const Published& file) const;
  /// Removes it if it is unchanged. Returns false if it stays ours, as the run reads it.
  bool retire(const Published& file, Clearance& clearance) const;
  /// Moves aside what is in the way, unless it is `replaceable`.
  void write(const Publication& publication, const std::set<fs::path>& replaceable,
             Clearance& clearance) const;
  void save(const std::string& name, Ledger ledger);

  fs::path out_;
  FileDigests& digests_;
  std::function<bool(const fs::path&)> is_input_;
  std::unique_ptr<Descriptor> lock_;
  std::map<std::string, Ledger> ledgers_;
};

}  // namespace dgprobe::pipeline
