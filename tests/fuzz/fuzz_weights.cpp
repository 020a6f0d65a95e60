// Mutates files of weights and exported graphs, and reads them, under the address and
// undefined-behaviour sanitizers.
//
//   fuzz_weights RUNS SEED FILE…
//
// A .pkl goes straight to the unpickler. A mutant that reaches new code is kept and mutated
// further. Any fault other than the error for bad input ends the program.

#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <fstream>
#include <random>
#include <span>

#include "stages/lib/formats/binary_file.hpp"
#include "stages/lib/formats/pickle.hpp"
#include "stages/lib/formats/safetensors.hpp"
#include "stages/lib/formats/state_dict.hpp"
#include "stages/lib/network/exported/archive.hpp"

namespace {

std::array<bool, 1 << 18> edges{};
uintptr_t last_block = 0;
size_t edges_seen = 0;

}  // namespace

// The compiler calls this from each basic block of the readers.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming,misc-use-internal-linkage)
extern "C" void __sanitizer_cov_trace_pc() {
  const auto block = reinterpret_cast<uintptr_t>(__builtin_return_address(0)) -
                     reinterpret_cast<uintptr_t>(&edges);
  if (!std::exchange(edges[(block ^ last_block) % edges.size()], true)) ++edges_seen;
  last_block = block >> 1U;
}

namespace dgprobe {
namespace {

std::string mutated(std::string bytes, std::mt19937& random) {
  constexpr std::string_view kLikely{"\x00\x01\x7f\x80\xff(,-.9JKQRXbchqtu}\x85\x8a\x93\x94", 26};
  for (auto edits = 1 + (random() % 3); edits > 0 && !bytes.empty(); --edits) {
    const size_t at = random() % bytes.size();
    const size_t length = 1 + (random() % 24);
    switch (random() % 6) {
      case 0:
        bytes[at] = static_cast<char>(random());
        break;
      case 1:
        bytes[at] = kLikely[random() % kLikely.size()];
        break;
      case 2:
        bytes[at] = static_cast<char>(bytes[at] + static_cast<int>(random() % 5) - 2);
        break;
      case 3:
        bytes.erase(at, length);
        break;
      case 4:
        bytes.insert(at, bytes.substr(random() % bytes.size(), length));
        break;
      default:
        bytes.replace(at, length, bytes.substr(random() % bytes.size(), length));
    }
  }
  return bytes;
}

bool accepts(const std::string& type, const std::string& bytes) try {
  if (type == ".pkl") {
    // A copy of its exact size, so that reading past the end is seen.
    const std::vector<char> exact(bytes.begin(), bytes.end());
    unpickle_tensors({exact.data(), exact.size()});
    return true;
  }
  static const std::string path = fmt::format("/proc/self/fd/{}", memfd_create("mutant", 0));
  std::ofstream(path, std::ios::binary) << bytes;
  if (type == ".pt2") {
    for (const c10::IValue& value :
         exported::parse(exported::read_archive(path), at::kCPU).values) {
      if (value.isTensor()) std::ignore = value.toTensor().clone();
    }
    return true;
  }
  for (const auto& [name, tensor] :
       type == ".bin" ? read_state_dict(path) : read_safetensors(path)) {
    // Here, and not in LibTorch, which the sanitizers cannot see into.
    const std::vector<float> copy(tensor.const_data_ptr<float>(),
                                  tensor.const_data_ptr<float>() + tensor.numel());
  }
  return true;
} catch (const std::invalid_argument&) {
  return false;
}

void fuzz(const std::filesystem::path& path, int64_t runs, std::mt19937& random) {
  BinaryFile file(path);
  std::vector<std::string> corpus{file.text(0, file.size())};
  if (!accepts(path.extension(), corpus[0])) throw std::runtime_error("the first file is refused");
  int64_t accepted = 0;
  for (int64_t run = 0; run < runs; ++run) {
    const std::string bytes = mutated(corpus[run % 2 == 0 ? 0 : random() % corpus.size()], random);
    const size_t before = edges_seen;
    if (accepts(path.extension(), bytes)) ++accepted;
    if (edges_seen > before) corpus.push_back(bytes);
  }
  fmt::println("{} accepted={} kept={}", path.filename().string(), accepted, corpus.size());
}

}  // namespace
}  // namespace dgprobe

int main(int argc, char** argv) try {
  const std::span arguments(argv, static_cast<size_t>(argc));
  if (argc < 4) throw std::runtime_error("usage: fuzz_weights RUNS SEED FILE…");
  std::mt19937 random(std::stoul(arguments[2]));
  for (const char* path : arguments.subspan(3))
    dgprobe::fuzz(path, std::stoll(arguments[1]), random);
  return 0;
} catch (const std::exception& error) {
  std::ignore = std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
