#include "pipeline/stage/manifest.hpp"

namespace dgprobe::pipeline {

Manifest Manifest::read(const fs::path& path) {
  const Json json = Json::parse(read_file(path));
  return {.build = json.at("build"), .versions = json.at("versions"), .stages = json.at("stages")};
}

void Manifest::write(const fs::path& path) const {
  write_atomically(path, to_line({{"build", build}, {"versions", versions}, {"stages", stages}}));
}

}  // namespace dgprobe::pipeline
