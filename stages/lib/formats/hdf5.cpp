#include "stages/lib/formats/hdf5.hpp"

#include <fmt/format.h>
#include <hdf5.h>

#include <numeric>
#include <stdexcept>

namespace dgprobe {
namespace {

/// A small file can declare any size.
constexpr double kMostValues = 1LL << 31;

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

[[noreturn]] void refuse(const std::filesystem::path& path, const std::string& reason) {
  throw std::invalid_argument(path.string() + " " + reason);
}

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

}  // namespace

std::map<std::string, std::vector<int64_t>> hdf5_arrays(const std::filesystem::path& path) {
  std::map<std::string, std::vector<int64_t>> arrays;
  const auto visit = [](hid_t file, const char* name, const H5O_info2_t* info,
                        void* found) -> herr_t {
    if (info->type != H5O_TYPE_DATASET) return 0;
    const Handle array(H5Dopen2(file, name, H5P_DEFAULT));
    const H5T_class_t kind = H5Tget_class(*Handle(H5Dget_type(*array)));
    if (kind == H5T_FLOAT || kind == H5T_INTEGER)
      (*static_cast<decltype(arrays)*>(found))[name] = shape_of(array);
    return 0;
  };
  if (H5Ovisit3(*open_file(path), H5_INDEX_NAME, H5_ITER_INC, visit, &arrays, H5O_INFO_BASIC) < 0)
    refuse(path, "is a damaged HDF5 file");
  return arrays;
}

Tensor read_hdf5(const std::filesystem::path& path, const std::string& name) {
  const Handle file = open_file(path);
  const Handle array(H5Dopen2(*file, name.c_str(), H5P_DEFAULT));
  const Handle layout(H5Dget_create_plist(*array));
  // A change to another file would go unnoticed by the cache.
  if (H5Pget_layout(*layout) == H5D_VIRTUAL || H5Pget_external_count(*layout) > 0)
    refuse(path, fmt::format("keeps the values of '{}' in other files; give those", name));
  const std::vector<int64_t> shape = shape_of(array);
  const double size = std::accumulate(shape.begin(), shape.end(), 1.0, std::multiplies());
  if (size < 1 || size > kMostValues)
    refuse(path, fmt::format("has {:g} values in '{}'; it may have 1 to {:.0f}", size, name,
                             kMostValues));
  Tensor values = at::empty(shape);
  if (H5Dread(*array, H5T_NATIVE_FLOAT, H5S_ALL, H5S_ALL, H5P_DEFAULT, values.data_ptr()) < 0)
    refuse(path, fmt::format("has '{}' damaged, or compressed by something other than gzip or szip",
                             name));
  return values;
}

}  // namespace dgprobe
