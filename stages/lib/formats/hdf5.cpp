#include "stages/lib/formats/hdf5.hpp"

#include <fmt/format.h>
#include <hdf5.h>

#include <climits>
#include <set>

#include "stages/lib/formats/refusal.hpp"

namespace dgprobe {
namespace {

namespace fs = std::filesystem;

class Handle {
 public:
  explicit Handle(hid_t id) : id_(id) {}
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;
  ~Handle() { H5Idec_ref(id_); }

  [[nodiscard]] hid_t operator*() const { return id_; }

 private:
  hid_t id_;
};

Handle open_file(const std::filesystem::path& path) {
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  const Handle access(H5Pcreate(H5P_FILE_ACCESS));
  H5Pset_file_locking(*access, false, true);
  const hid_t file = H5Fopen(path.c_str(), H5F_ACC_RDONLY, *access);
  if (file < 0) refuse(path, "is not a readable HDF5 file");
  return Handle(file);
}

std::vector<int64_t> shape_of(const Handle& array) {
  std::array<hsize_t, H5S_MAX_RANK> sizes{};
  const int rank = H5Sget_simple_extent_dims(*Handle(H5Dget_space(*array)), sizes.data(), nullptr);
  return {sizes.begin(), sizes.begin() + std::max(rank, 0)};
}

/// Follows every link of a file, and visits each object once.
class Walk {
 public:
  Walk(const fs::path& path, const std::string& wanted) : folder_(path.parent_path()) {
    const Handle file = open_file(path);
    H5Pset_elink_cb(*access_, on_external_link, this);
    if (!wanted.empty()) visit(*file, wanted, wanted);
    visit(*file, "/", "");
    if (damaged_) refuse(path, "is a damaged HDF5 file");
  }

  ArrayShapes arrays;
  std::set<fs::path> linked;
  fs::path missing;

 private:
  void visit(hid_t parent, const std::string& link, const std::string& name) {
    const Handle object(H5Oopen(parent, link.c_str(), *access_));
    H5O_info2_t info{};
    if (*object < 0 || H5Oget_info3(*object, &info, H5O_INFO_BASIC) < 0) return;
    const std::string token(reinterpret_cast<const char*>(&info.token), sizeof info.token);
    // A file that is closed and opened again gets another number, so its path stands for it.
    std::array<char, PATH_MAX> file{};
    H5Fget_name(*object, file.data(), file.size());
    if (!seen_.emplace(fs::weakly_canonical(file.data()), token).second) return;
    if (info.type == H5O_TYPE_DATASET) {
      const H5T_class_t kind = H5Tget_class(*Handle(H5Dget_type(*object)));
      if (kind == H5T_FLOAT || kind == H5T_INTEGER) arrays[name] = shape_of(object);
    }
    if (info.type != H5O_TYPE_GROUP) return;
    std::vector<std::string> members;
    const auto list = [](hid_t, const char* member, const H5L_info2_t*, void* into) -> herr_t {
      static_cast<std::vector<std::string>*>(into)->emplace_back(member);
      return 0;
    };
    if (H5Literate2(*object, H5_INDEX_NAME, H5_ITER_INC, nullptr, list, &members) < 0)
      damaged_ = true;
    for (const std::string& member : members)
      visit(*object, member, name.empty() ? member : fmt::format("{}/{}", name, member));
  }

  /// The library looks where the link says, and for a data set that was moved, beside the file. It
  /// is kept from its other guesses, such as the working folder.
  static herr_t on_external_link(const char* parent, const char* /*group*/, const char* child,
                                 const char* /*object*/, unsigned* /*flags*/, hid_t /*access*/,
                                 void* data) {
    auto& self = *static_cast<Walk*>(data);
    const fs::path beside =
        fs::absolute(parent).parent_path().lexically_proximate(fs::absolute(self.folder_ / "."));
    const fs::path named = beside / child;
    for (const fs::path& place : {named, beside / named.filename()}) {
      self.linked.insert(place);
      if (std::error_code error; fs::is_regular_file(self.folder_ / place, error)) return 0;
      if (named.is_relative()) break;
    }
    self.missing = child;
    return -1;
  }

  fs::path folder_;
  Handle access_{H5Pcreate(H5P_LINK_ACCESS)};
  std::set<std::pair<fs::path, std::string>> seen_;
  bool damaged_ = false;
};

}  // namespace

ArrayShapes hdf5_arrays(const fs::path& path, const std::string& wanted) {
  const Walk walk(path, wanted);
  if (!walk.missing.empty() &&
      (wanted.empty() ? walk.arrays.empty() : !walk.arrays.contains(wanted)))
    refuse(path, "links to {:?}, which does not exist", walk.missing.string());
  return walk.arrays;
}

std::vector<fs::path> hdf5_linked_files(const fs::path& path) {
  const Walk walk(path, "");
  return {walk.linked.begin(), walk.linked.end()};
}

Tensor read_hdf5(const fs::path& path, const std::string& name) {
  const Handle file = open_file(path);
  const Handle array(H5Dopen2(*file, name.c_str(), H5P_DEFAULT));
  const Handle layout(H5Dget_create_plist(*array));
  // A change to another file would go unnoticed by the cache.
  if (H5Pget_layout(*layout) == H5D_VIRTUAL || H5Pget_external_count(*layout) > 0)
    refuse(path, "keeps the values of '{}' in other files; give those", name);
  const std::vector<int64_t> shape = shape_of(array);
  check_array_size(path, name, shape);
  const Handle type(H5Dget_type(*array));
  const bool bytes = H5Tget_size(*type) == 1 && H5Tget_sign(*type) == H5T_SGN_NONE;
  std::pair kept(at::kFloat, H5T_NATIVE_FLOAT);
  if (bytes) kept = {at::kByte, H5T_NATIVE_UINT8};
  if (H5Tget_size(*type) > sizeof(float)) kept = {at::kDouble, H5T_NATIVE_DOUBLE};
  Tensor values = at::empty(shape, kept.first);
  if (H5Dread(*array, kept.second, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data_ptr()) < 0)
    refuse(path, "has '{}' damaged, or compressed by something other than gzip or szip", name);
  return values;
}

}  // namespace dgprobe
