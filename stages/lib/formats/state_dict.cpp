#include "stages/lib/formats/state_dict.hpp"

#include <caffe2/serialize/inline_container.h>
#include <fmt/format.h>

#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/formats/pickle.hpp"

namespace dgprobe {
namespace {

constexpr int64_t kLargestPickle = 16 << 20;

[[noreturn]] void refuse_type(const std::string& name, const PickledTensor& view) {
  throw std::invalid_argument(
      fmt::format("has {:?} in a {:?}, which is not a floating-point type", name, view.type));
}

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
    static const std::map<std::string, at::ScalarType> types{
        {"DoubleStorage", at::kDouble}, {"FloatStorage", at::kFloat},
        {"HalfStorage", at::kHalf},     {"BFloat16Storage", at::kBFloat16},
        {"ByteStorage", at::kByte},     {"CharStorage", at::kChar},
        {"ShortStorage", at::kShort},   {"IntStorage", at::kInt},
        {"LongStorage", at::kLong}};
    if (!types.contains(view.type)) refuse_type(name, view);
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
    return storage.as_strided(view.shape, view.strides, view.offset);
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

/// Returns what `read` makes of the archive and its pickle, and puts the file's name in each error.
template <class Read>
auto with_archive(const std::filesystem::path& path, const Read& read) {
  BinaryFile file(path);
  file.refuse_lfs_pointer();
  const bool zipped = file.text(0, 2) == "PK";
  try {
    if (!zipped) {
      throw OtherPickle(
          "is not in the zip format that torch.save has used since PyTorch 1.6; load it and save "
          "it "
          "again");
    }
    Archive archive(path, file.size());
    if (archive.is_big_endian()) throw std::invalid_argument("was saved on a big-endian machine");
    return read(archive, archive.text("data.pkl"));
  } catch (const OtherPickle& error) {
    throw OtherPickle(path.string() + " " + error.what());
  } catch (const std::invalid_argument& error) {
    file.refuse(error.what());
  } catch (const c10::Error&) {
    file.refuse("is cut short or damaged");
  }
}

}  // namespace

std::map<std::string, Tensor> read_state_dict(const std::filesystem::path& path) {
  return with_archive(path, [](Archive& archive, const std::string& pickle) {
    std::map<std::string, Tensor> tensors;
    for (const auto& [name, view] : unpickle_tensors(pickle)) {
      const Tensor values = archive.tensor(name, view);
      if (!values.is_floating_point()) refuse_type(name, view);
      tensors[name] = values.to(at::kFloat).contiguous();
    }
    return tensors;
  });
}

ArrayShapes torch_arrays(const std::filesystem::path& path) {
  return with_archive(path, [](Archive& /*archive*/, const std::string& pickle) {
    ArrayShapes arrays;
    for (const auto& [name, view] : unpickle_nested_tensors(pickle)) arrays[name] = view.shape;
    return arrays;
  });
}

Tensor read_torch_array(const std::filesystem::path& path, const std::string& name) {
  return with_archive(path, [&](Archive& archive, const std::string& pickle) {
    return archive.tensor(name, unpickle_nested_tensors(pickle).at(name));
  });
}

}  // namespace dgprobe
