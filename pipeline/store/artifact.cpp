#include "pipeline/store/artifact.hpp"

#include <fcntl.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <highfive/highfive.hpp>
#include <set>
#include <stdexcept>

#include "pipeline/core/digest.hpp"
#include "pipeline/core/text.hpp"
#include "pipeline/store/held_arrays.hpp"

namespace dgprobe::pipeline {
namespace {

namespace h5 = HighFive;

template <class List>
List without_times() {
  struct NoTimes {
    static void apply(hid_t list) { H5Pset_obj_track_times(list, false); }
  };
  List list;
  list.add(NoTimes{});
  return list;
}

/// Artifacts have one writer and never change, and HDF5's locks fail on many network file systems.
h5::FileAccessProps without_locks() {
  struct NoLocks {
    static void apply(hid_t list) { H5Pset_file_locking(list, false, true); }
  };
  H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);  // errors arrive as exceptions
  h5::FileAccessProps list;
  list.add(NoLocks{});
  return list;
}

/// Whether the path is this array's, or that of one in this group.
bool is_within(std::string_view path, std::string_view place) {
  return path.starts_with(place) && (path.size() == place.size() || path[place.size()] == '/');
}

constexpr size_t kMostHeld = 8 << 20;
constexpr size_t kMostShown = 6;
constexpr size_t kMostRows = 10'000;

/// The first `most` values, each as text.
template <class Holder>
std::vector<std::string> texts_of(const Holder& holder, size_t most) {
  const size_t count = holder.getSpace().getElementCount();
  std::vector<std::string> texts;
  if (holder.getDataType().getClass() == h5::DataTypeClass::String) {
    texts = holder.getSpace().getNumberDimensions() == 0
                ? std::vector{holder.template read<std::string>()}
                : holder.template read<std::vector<std::string>>();
    texts.resize(std::min(count, most));
    for (std::string& text : texts) text = fmt::format("{:.200}", replaced(text, {{"\n", " "}}));
    return texts;
  }
  std::vector<double> values(count);
  if (count > 0) holder.read_raw(values.data());
  for (size_t i = 0; i < std::min(count, most); ++i)
    texts.push_back(fmt::format("{:.9g}", values[i]));
  if (count > most)
    texts.push_back(fmt::format("… #{:.8}", digest_of({reinterpret_cast<const char*>(values.data()),
                                                       count * sizeof(double)})));
  return texts;
}

std::string describe_group(const h5::Group& group, const std::string& prefix) {
  std::string arrays;
  std::string groups;
  std::vector<std::vector<std::string>> rows(1);
  bool is_table = group.getNumberObjects() > 2;
  bool has_text = false;
  for (const std::string& name : group.listObjectNames()) {
    if (group.getObjectType(name) == h5::ObjectType::Group) {
      groups += describe_group(group.getGroup(name), prefix + name + "/");
      is_table = false;
      continue;
    }
    const h5::DataSet array = group.getDataSet(name);
    const std::vector<size_t> shape = array.getDimensions();
    arrays += fmt::format("{}{} {}: {}\n", prefix, name, shape,
                          fmt::join(texts_of(array, kMostShown), " "));
    has_text = has_text || array.getDataType().getClass() == h5::DataTypeClass::String;
    is_table = is_table && shape.size() == 1 && shape[0] <= kMostRows &&
               (rows[0].empty() || shape[0] + 1 == rows.size());
    if (!is_table) continue;
    rows.resize(shape[0] + 1);
    rows[0].push_back(name);
    const std::vector<std::string> column = texts_of(array, shape[0]);
    for (size_t i = 0; i < column.size(); ++i) rows[i + 1].push_back(column[i]);
  }
  if (!is_table || !has_text) return arrays + groups;
  std::string table;
  for (const auto& row : rows) table += fmt::format("{} {}\n", prefix, fmt::join(row, " | "));
  return table;
}

}  // namespace

struct ArtifactReader::Held {
  explicit Held(const Extent& place) : bytes(static_cast<size_t>(place.size), '\0') {
    const Descriptor pack(open(place.path.c_str(), O_RDONLY | O_CLOEXEC));
    if (pack.get() < 0 || pread(pack.get(), bytes.data(), bytes.size(), place.offset) != place.size)
      throw_errno("cannot read " + place.path);
    arrays = arrays_in(bytes);
  }

  [[nodiscard]] const HeldArray& at(const std::string& path) const {
    const auto array = std::ranges::find(arrays, path, &HeldArray::path);
    if (array == arrays.end()) throw std::runtime_error("the artifact has no " + path);
    return *array;
  }

  std::string bytes;
  std::vector<HeldArray> arrays;
};

ArtifactReader::ArtifactReader(const Extent& place) {
  if (place.size > 0) {
    held_ = std::make_shared<Held>(place);
    return;
  }
  file_ = std::make_shared<h5::File>(place.path, h5::File::ReadOnly, without_locks());
  if (const auto format = attribute<int64_t>("format"); format > kArtifactFormat) {
    throw std::runtime_error(
        fmt::format("{} has format {}, which needs a newer dgprobe", place.path, format));
  }
}

std::string ArtifactReader::describe() const {
  if (held_) {
    const ScratchFolder folder(fs::temp_directory_path());
    ArtifactWriter copy(folder.path() / "item");
    copy.unpack(*this);
    copy.close();
    return ArtifactReader(folder.path() / "item").describe();
  }
  std::string text;
  for (const std::string& name : file_->listAttributeNames())
    text += fmt::format("{} = {}\n", name, fmt::join(texts_of(file_->getAttribute(name), 1), " "));
  return text + describe_group(file_->getGroup("/"), "");
}

bool ArtifactReader::has(const std::string& path) const {
  if (file_) return file_->exist(path);
  return std::ranges::any_of(held_->arrays,
                             [&](const HeldArray& array) { return is_within(array.path, path); });
}

std::vector<std::string> ArtifactReader::members(const std::string& group) const {
  if (file_) return file_->getGroup(group).listObjectNames();
  std::set<std::string> names;
  for (const HeldArray& array : held_->arrays) {
    if (!is_within(array.path, group)) continue;
    const std::string_view rest = array.path.substr(group.size() + 1);
    names.emplace(rest.substr(0, rest.find('/')));
  }
  return {names.begin(), names.end()};
}

std::vector<int64_t> ArtifactReader::shape(const std::string& path) const {
  if (held_) return held_->at(path).shape();
  const std::vector<size_t> sizes = file_->getDataSet(path).getDimensions();
  return {sizes.begin(), sizes.end()};
}

template <class T>
void ArtifactReader::read(const std::string& path, T* values) const {
  if (held_) std::ranges::copy(held_->at(path).values<T>(), values);
  if (file_) file_->getDataSet(path).read_raw(values);
}

template <class T>
std::vector<T> ArtifactReader::read(const std::string& path) const {
  if (held_) return held_->at(path).values<T>();
  // HighFive throws on a column of no texts.
  const h5::DataSet array = file_->getDataSet(path);
  return array.getElementCount() == 0 ? std::vector<T>() : array.read<std::vector<T>>();
}

bool ArtifactReader::has_attribute(const std::string& name) const {
  return held_ ? has(HeldArray::kAttribute + name) : file_->hasAttribute(name);
}

template <class T>
T ArtifactReader::attribute(const std::string& name) const {
  return held_ ? read<T>(HeldArray::kAttribute + name).at(0) : file_->getAttribute(name).read<T>();
}

void ArtifactWriter::open() {
  if (file_) return;
  // The groups of HDF5 1.8 are far smaller and quicker to make, and a report has some for each
  // point.
  h5::FileAccessProps access = without_locks();
  access.add(h5::FileVersionBounds(H5F_LIBVER_V18, H5F_LIBVER_V18));
  file_ = std::make_shared<h5::File>(path_, h5::File::Truncate,
                                     without_times<h5::FileCreateProps>(), access);
  set_attribute("format", kArtifactFormat);
  add_held(std::exchange(held_, {}), "", "");
}

void ArtifactWriter::make_parents(const std::string& path) {
  for (size_t end = path.find('/'); end != std::string::npos; end = path.find('/', end + 1)) {
    const std::string group = path.substr(0, end);
    if (H5Lexists(file_->getId(), group.c_str(), H5P_DEFAULT) > 0) continue;
    file_->createGroup(group, without_times<h5::GroupCreateProps>(), /*parents=*/false);
  }
}

template <class T>
void ArtifactWriter::add(const std::string& path, std::span<const T> values,
                         std::span<const int64_t> shape) {
  if (!file_ && held_.size() + values.size_bytes() <= kMostHeld) {
    append_array(held_, path, values, shape);
    return;
  }
  open();
  if (path.starts_with(HeldArray::kAttribute)) {
    file_->createAttribute(path.substr(1), values.front());
    return;
  }
  if constexpr (std::is_same_v<T, std::string>) {
    write_texts(path, std::vector(std::from_range, std::views::transform(values, &T::c_str)));
  } else {
    make_parents(path);
    const h5::DataSpace space(std::vector<size_t>(shape.begin(), shape.end()));
    auto array = file_->createDataSet<T>(path, space, without_times<h5::DataSetCreateProps>(), {},
                                         /*parents=*/false);
    if (!values.empty()) array.write_raw(values.data());
  }
}

void ArtifactWriter::write_texts(const std::string& path, std::span<const char* const> texts) {
  open();
  make_parents(path);
  auto array = file_->createDataSet<std::string>(path, h5::DataSpace(texts.size()),
                                                 without_times<h5::DataSetCreateProps>());
  if (!texts.empty()) array.write_raw(texts.data(), array.getDataType());
}

void ArtifactWriter::add_held(std::string_view artifact, const std::string& from,
                              const std::string& to) {
  for (const HeldArray& array : arrays_in(artifact)) {
    if (!from.empty() && !is_within(array.path, from)) continue;
    with_type(array.type, [&]<class T>(const T&) {
      this->add<T>(to + std::string(array.path.substr(from.size())), array.values<T>(),
                   array.shape());
    });
  }
}

template <class T>
void ArtifactWriter::write(const std::string& path, const T* values,
                           std::span<const int64_t> shape) {
  const int64_t count = std::ranges::fold_left(shape, int64_t{1}, std::multiplies());
  add<T>(path, {values, static_cast<size_t>(count)}, shape);
}

template <class T>
void ArtifactWriter::write(const std::string& path, const std::vector<T>& values) {
  add<T>(path, values, std::array{std::ssize(values)});
}

template <class T>
void ArtifactWriter::set_attribute(const std::string& name, const T& value) {
  add<T>(HeldArray::kAttribute + name, {&value, 1}, {});
}

void ArtifactWriter::copy(const ArtifactReader& source, const std::string& from,
                          const std::string& to) {
  if (source.held_) {
    add_held(source.held_->bytes, from, to);
    return;
  }
  open();
  make_parents(to);
  if (H5Ocopy(source.file_->getId(), from.c_str(), file_->getId(), to.c_str(), H5P_DEFAULT,
              H5P_DEFAULT) < 0) {
    throw std::runtime_error(fmt::format("cannot write {} in {}", to, file_->getName()));
  }
}

void ArtifactWriter::unpack(const ArtifactReader& source) { add_held(source.held_->bytes, "", ""); }

void ArtifactWriter::close() {
  open();
  file_->flush();
  file_.reset();
}

template void ArtifactReader::read(const std::string&, char*) const;
template void ArtifactReader::read(const std::string&, float*) const;
template void ArtifactWriter::write(const std::string&, const char*, std::span<const int64_t>);
template void ArtifactReader::read(const std::string&, double*) const;
template std::vector<double> ArtifactReader::read(const std::string&) const;
template std::vector<int64_t> ArtifactReader::read(const std::string&) const;
template std::vector<std::string> ArtifactReader::read(const std::string&) const;
template double ArtifactReader::attribute(const std::string&) const;
template int64_t ArtifactReader::attribute(const std::string&) const;
template std::string ArtifactReader::attribute(const std::string&) const;
template void ArtifactWriter::write(const std::string&, const float*, std::span<const int64_t>);
template void ArtifactWriter::write(const std::string&, const double*, std::span<const int64_t>);
template void ArtifactWriter::write(const std::string&, const int64_t*, std::span<const int64_t>);
template void ArtifactWriter::write(const std::string&, const std::vector<double>&);
template void ArtifactWriter::write(const std::string&, const std::vector<int64_t>&);
template void ArtifactWriter::write(const std::string&, const std::vector<std::string>&);
template void ArtifactWriter::set_attribute(const std::string&, const double&);
template void ArtifactWriter::set_attribute(const std::string&, const int64_t&);
template void ArtifactWriter::set_attribute(const std::string&, const std::string&);

}  // namespace dgprobe::pipeline
