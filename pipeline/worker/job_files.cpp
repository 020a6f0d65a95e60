#include "pipeline/worker/job_files.hpp"

#include <sstream>

#include "pipeline/core/shared_files.hpp"

namespace dgprobe::pipeline {

void JobFiles::create(const std::vector<const Json*>& tasks) const {
  std::string lines;
  for (const Json* task : tasks) lines += to_line(*task) + '\n';
  write_file(replies_file_, "");
  write_file(file_, lines);
}

std::vector<Json> JobFiles::tasks() const {
  wait_until_visible(file_);
  std::vector<Json> tasks;
  std::istringstream lines(read_file(file_));
  for (std::string line; std::getline(lines, line);) tasks.push_back(Json::parse(line));
  return tasks;
}

void JobFiles::reply(const Digest& key, const Answer& message) const {
  // An earlier start of this job may have been killed in the middle of a line.
  append_to_file(replies_file_, '\n' + to_line(Json::array({key, message})) + '\n');
}

const std::map<Digest, Answer>& JobFiles::replies() {
  const std::string text = read_if_present(replies_file_).value_or("");
  for (size_t at = bytes_read_, end = 0; (end = text.find('\n', at)) != std::string::npos;
       at = end + 1) {
    const Json line = Json::parse(text.substr(at, end - at), nullptr, /*allow_exceptions=*/false);
    if (!line.is_array()) continue;
    replies_[line.at(0)] = line.at(1);
    bytes_read_ = end + 1;
  }
  return replies_;
}

}  // namespace dgprobe::pipeline
