#include "stages/lib/formats/state_dict.hpp"

#include <fmt/format.h>

#include <numeric>

#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/formats/pickle.hpp"
#include "stages/lib/formats/torch_archive.hpp"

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
      : zip_(path, size), values_left_(static_cast<double>(size)) {}

  std::string text(const std::string& name) {
    const Tensor& bytes = zip_.record(name);
    if (bytes.numel() > kLargestPickle) throw std::invalid_argument("has too many entries");
    return std::string(as_text(bytes));
  }

  Tensor tensor(const std::string& name, const PickledTensor& view) {
    static const std::map<std::string, at::ScalarType> types{
        {"DoubleStorage", at::kDouble}, {"FloatStorage", at::kFloat},
        {"HalfStorage", at::kHalf},     {"BFloat16Storage", at::kBFloat16},
        {"ByteStorage", at::kByte},     {"CharStorage", at::kChar},
        {"ShortStorage", at::kShort},   {"IntStorage", at::kInt},
        {"LongStorage", at::kLong}};
    if (!types.contains(view.type)) refuse_type(name, view);
    const Tensor storage = zip_.record("data/" + view.storage).view(types.at(view.type));
    // Views may overlap, but not without limit.
    values_left_ -= std::accumulate(view.shape.begin(), view.shape.end(), 1.0, std::multiplies());
    if (values_left_ < 0 || !lies_within(storage.numel(), view.shape, view.strides, view.offset))
      throw std::invalid_argument(fmt::format("has an impossible shape for {:?}", name));
    return storage.as_strided(view.shape, view.strides, view.offset);
  }

 private:
  TorchArchive zip_;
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
