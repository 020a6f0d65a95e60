#include "stages/lib/formats/ply.hpp"

#include <assimp/scene.h>

#include <assimp/Importer.hpp>
#include <iterator>
#include <sstream>

#include "stages/lib/formats/binary_file.hpp"

namespace dgprobe {
namespace {

double bytes_of(const std::string& type) {
  if (type.ends_with("char") || type.ends_with('8')) return 1;
  if (type.ends_with("short") || type.ends_with("16")) return 2;
  return type == "double" || type.ends_with("64") ? 8 : 4;
}

/// Assimp makes up the values that a file lacks. So there must be a word, or the bytes, for each
/// value that the header announces. A list may be empty.
void check_length(const BinaryFile& file, const std::string& bytes) {
  std::istringstream stream(bytes);
  bool text = false;
  double elements = 0;
  double needed = 0;
  for (std::string line; std::getline(stream, line) && !line.starts_with("end_header");) {
    std::string keyword;
    std::string type;
    std::istringstream words(line);
    words >> keyword >> type;
    if (keyword == "format") text = type == "ascii";
    if (keyword == "element") words >> elements;
    if (keyword == "property") needed += elements * (text || type == "list" ? 1 : bytes_of(type));
  }
  if (!stream.good()) file.refuse("is cut short, or is not a PLY file");
  using Words = std::istream_iterator<std::string>;
  const int64_t found =
      text ? std::distance(Words(stream), Words()) : std::ssize(bytes) - stream.tellg();
  if (static_cast<double>(found) < needed) file.refuse("is cut short");
}

}  // namespace

Tensor read_ply(const std::filesystem::path& path, bool normals) {
  BinaryFile file(path);
  const std::string bytes = file.whole();
  check_length(file, bytes);
  Assimp::Importer importer;
  const aiScene* scene = importer.ReadFileFromMemory(bytes.data(), bytes.size(), 0, "ply");
  if (scene == nullptr || scene->mNumMeshes != 1 || !scene->mMeshes[0]->HasPositions())
    file.refuse(std::string("is damaged, or is not a readable PLY file: ") +
                importer.GetErrorString());
  const aiMesh& mesh = *scene->mMeshes[0];
  std::vector<Tensor> columns{at::from_blob(mesh.mVertices, {mesh.mNumVertices, 3})};
  if (normals && mesh.HasNormals())
    columns.push_back(at::from_blob(mesh.mNormals, {mesh.mNumVertices, 3}));
  return at::cat(columns, 1);
}

}  // namespace dgprobe
