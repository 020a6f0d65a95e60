#include "pipeline/worker/build_id.hpp"

#include <link.h>

#include <span>

#include "pipeline/core/digest.hpp"

namespace dgprobe::pipeline {
namespace {

/// The build ID is one of the program's notes. The others are as constant, so all are taken.
int append_notes(dl_phdr_info* program, size_t /*size*/, void* notes) {
  for (const ElfW(Phdr) & segment : std::span(program->dlpi_phdr, program->dlpi_phnum)) {
    if (segment.p_type != PT_NOTE) continue;
    // NOLINTNEXTLINE(performance-no-int-to-ptr): the loader gives addresses as integers
    const auto* bytes = reinterpret_cast<const char*>(program->dlpi_addr + segment.p_vaddr);
    static_cast<std::string*>(notes)->append(bytes, segment.p_memsz);
  }
  return 1;  // the program comes first, and its libraries do not count
}

}  // namespace

const std::string& build_id() {
  static const std::string id = [] {
    std::string notes;
    dl_iterate_phdr(append_notes, &notes);
    return digest_of(notes);
  }();
  return id;
}

}  // namespace dgprobe::pipeline
