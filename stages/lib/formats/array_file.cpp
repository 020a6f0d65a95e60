#include "stages/lib/formats/array_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <ranges>

#include "stages/lib/formats/hdf5.hpp"
#include "stages/lib/formats/npz.hpp"
#include "stages/lib/formats/state_dict.hpp"

namespace dgprobe {
namespace {

constexpr size_t kMostListed = 12;

}  // namespace

ArrayFile::ArrayFile(std::filesystem::path path, ArrayFormat format, const std::string& wanted,
                     const Fits& fits)
    : path_(std::move(path)),
      format_(format),
      wanted_(wanted.substr(wanted.starts_with('/') ? 1 : 0)) {
  if (format_ == ArrayFormat::hdf5) arrays_ = hdf5_arrays(path_, wanted_);
  if (format_ == ArrayFormat::npz) arrays_ = npz_arrays(path_);
  if (format_ == ArrayFormat::torch) arrays_ = torch_arrays(path_);
  // A tensor that was saved alone has no name to choose it by.
  if (arrays_.contains("")) wanted_.clear();
  for (const auto& [name, shape] : arrays_) {
    if (wanted_.empty() ? (shape.size() > 1 || arrays_.size() == 1) && fits(shape)
                        : name == wanted_)
      fitting_.push_back(name);
  }
}

bool ArrayFile::holds_weights() const {
  return wanted_.empty() && format_ != ArrayFormat::hdf5 &&
         std::ranges::any_of(std::views::keys(arrays_), [&](const std::string& name) {
           return name.ends_with(".weight") || name.ends_with("bias") ||
                  (name == "weight" && arrays_.at(name).size() > 1);
         });
}

bool ArrayFile::is_unrelated() const {
  const bool lone_array = arrays_.size() == 1 && arrays_.begin()->second.size() > 1;
  return holds_weights() || (fitting_.empty() && !lone_array);
}

Tensor ArrayFile::read(const std::string& expected) const {
  if (arrays_.empty()) refuse(path_, "holds no array of numbers");
  if (holds_weights()) refuse(path_, "holds a network's weights, and not points");
  if (fitting_.size() > 1) {
    refuse(path_, "has several arrays that fit; set `dataset` to choose among {}",
           fmt::join(fitting_ | std::views::take(kMostListed), ", "));
  }
  if (fitting_.empty() && (arrays_.size() > 1 || !wanted_.empty())) {
    std::vector<std::string> listed;
    for (const auto& [name, shape] : arrays_ | std::views::take(kMostListed))
      listed.push_back(fmt::format("'{}' of shape {}", name, shape));
    refuse(path_, "has no array {}, but {}",
           wanted_.empty() ? "of " + expected : "'" + wanted_ + "'", fmt::join(listed, ", "));
  }
  const std::string& name = fitting_.empty() ? arrays_.begin()->first : fitting_.front();
  if (format_ == ArrayFormat::hdf5) return read_hdf5(path_, name);
  return format_ == ArrayFormat::npz ? read_npz(path_, name) : read_torch_array(path_, name);
}

}  // namespace dgprobe
