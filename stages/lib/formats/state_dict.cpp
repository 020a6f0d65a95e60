#include "stages/lib/formats/state_dict.hpp"

#include <caffe2/serialize/inline_container.h>
#include <fmt/format.h>

#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/formats/pickle.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kLargestPickle = 16 << 20;

/// A zip file with data.pkl, and a record data/KEY for each storage.
class Archive {
 public:
  Archive(const std::filesystem::path& path, uint64_t size)
      : reader_(path.string()), bytes_left_(static_cast<double>(size)), values_left_(bytes_left_) {}

  std::string text(const std::string& name) {
    const Tensor& bytes = record(name);
    if (bytes.numel() > kLargestPickle) throw std::invalid_argument("has too many entries");
    return {static_cast<const char*>(bytes.const_data_ptr()), bytes.nbytes()};
  }

  bool is_big_endian() { return reader_.hasRecord("byteorder") && text("byteorder") == "big"; }

  Tensor tensor(const std::string& name, const PickledTensor& view) {
    static const std::map<std::string, at::ScalarType> types{{"DoubleStorage", at::kDouble},
                                                             {"FloatStorage", at::kFloat},
                                                             {"HalfStorage", at::kHalf},
                                                             {"BFloat16Storage", at::kBFloat16}};
    if (!types.contains(view.type)) {
      throw std::invalid_argument(
          fmt::format("has {:?} in a {:?}, which is not a floating-point type", name, view.type));
    }
    const Tensor storage = record("data/" + view.storage).view(types.at(view.type));
    // In double precision, which cannot overflow. Views may overlap, but not without limit.
    auto last = static_cast<double>(view.offset);
    double count = 1;
    for (size_t axis = 0; axis < view.shape.size(); ++axis) {
      count *= static_cast<double>(view.shape[axis]);
      last += static_cast<double>(view.shape[axis] - 1) * static_cast<double>(view.strides[axis]);
    }
    values_left_ -= count;
    if (count == 0 || last >= static_cast<double>(storage.numel()) || values_left_ < 0)
      throw std::invalid_argument(fmt::format("has an impossible shape for {:?}", name));
    return storage.as_strided(view.shape, view.strides, view.offset).to(at::kFloat).contiguous();
  }

 private:
  /// torch.save does not compress, so the records together are no larger than the file.
  const Tensor& record(const std::string& name) {
    Tensor& bytes = records_[name];
    if (bytes.defined()) return bytes;
    const size_t size = reader_.getRecordSize(name);
    bytes_left_ -= static_cast<double>(size);
    if (bytes_left_ < 0 || size == 0)
      throw std::invalid_argument("is damaged, or has been compressed");
    bytes = at::empty(static_cast<int64_t>(size), at::kByte);
    reader_.getRecord(name, bytes.data_ptr(), size);
    return bytes;
  }

  caffe2::serialize::PyTorchStreamReader reader_;
  std::map<std::string, Tensor> records_;
  double bytes_left_;
  double values_left_;
};

}  // namespace

std::map<std::string, Tensor> read_state_dict(const std::filesystem::path& path) {
  BinaryFile file(path);
  file.refuse_lfs_pointer();
  if (file.text(0, 2) != "PK") {
    file.refuse(
        "is not in the zip format that torch.save has used since PyTorch 1.6; load it and save it "
        "again");
  }
  try {
    Archive archive(path, file.size());
    if (archive.is_big_endian()) throw std::invalid_argument("was saved on a big-endian machine");
    std::map<std::string, Tensor> tensors;
    for (const auto& [name, view] : unpickle_tensors(archive.text("data.pkl")))
      tensors[name] = archive.tensor(name, view);
    return tensors;
  } catch (const std::invalid_argument& error) {
    file.refuse(error.what());
  } catch (const c10::Error&) {
    file.refuse("is cut short or damaged");
  }
}

}  // namespace dgprobe
