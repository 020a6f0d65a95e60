#include "stages/lib/network/exported/trace.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace dgprobe::exported {
namespace {

/// The slots whose values it reads, and not only their shapes and types.
std::vector<Slot> read_by(const Operation& operation) {
  std::vector<Slot> slots = operation.inputs();
  const std::string& name = operation.name;
  if (slots.empty()) return slots;
  if (name.starts_with("sym_") || name.starts_with("new_") || name.ends_with("_like"))
    slots.erase(slots.begin());
  if (name == "type_as" || name == "expand_as" || name == "view_as" || name == "reshape_as")
    slots.pop_back();
  return slots;
}

/// For each slot, the first one that may share its memory.
std::vector<Slot> owners_of(const Program& program) {
  std::vector<Slot> owners(program.values.size());
  std::ranges::iota(owners, 0);
  for (const Operation& operation : program.operations) {
    const std::optional<Slot> self = operation.self();
    if (!self || !operation.aliases()) continue;
    for (const Slot result : operation.results) owners[result] = owners[*self];
    // Holding a weight within fixed bounds changes it once at most.
    const bool settles = operation.name.starts_with("clamp") && operation.inputs().size() == 1;
    if (operation.writes() && !settles && program.values[owners[*self]].isTensor()) {
      throw std::invalid_argument(
          "changes its own weights as it runs; call eval() before you export it");
    }
  }
  return owners;
}

std::vector<Source> sources_of(const Program& program, const std::vector<Slot>& owners) {
  std::vector<Source> sources(program.values.size(), Source::weights);
  for (const Program::Input& input : program.inputs) sources[input.slot] = Source::context;
  sources[program.inputs.front().slot] = Source::x;
  // What is written into a view also reaches the views that were made before.
  for (std::vector<Source> before; std::exchange(before, sources) != sources;) {
    for (const Operation& operation : program.operations) {
      Source source = Source::weights;
      for (const Slot slot : read_by(operation)) source = std::max(source, sources[slot]);
      for (const Slot slot : operation.results) {
        sources[slot] = std::max(sources[slot], source);
        if (operation.writes()) sources[owners[slot]] = std::max(sources[owners[slot]], source);
      }
    }
  }
  return sources;
}

/// Whether a write in place reaches a value that the layers would take for another one.
bool has_hidden_writes(const Program& program, const std::vector<Slot>& owners,
                       const std::vector<Source>& sources) {
  // Slots are numbered in the order in which they are made.
  std::vector<Slot> last_write(owners.size());
  std::vector<bool> is_kept(owners.size());
  const auto is_stale = [&](Slot slot) {
    return sources[slot] == Source::x && slot < last_write[owners[slot]];
  };
  for (const Operation& operation : program.operations) {
    if (operation.results.empty()) continue;
    const Slot result = operation.results[0];
    Source source = Source::weights;
    for (const Slot slot : read_by(operation)) {
      if (is_stale(slot)) return true;
      source = std::max(source, sources[slot]);
      // It is read only after all that is as constant as it has run.
      if (sources[slot] < sources[result]) is_kept[owners[slot]] = true;
    }
    if (sources[result] == Source::x && source != Source::x) return true;
    if (!operation.writes()) continue;
    if (is_kept[owners[result]]) return true;
    last_write[owners[result]] = result;
  }
  return is_stale(program.output);
}

}  // namespace

Trace::Trace(const Program& program, const std::vector<Tensor>& arguments)
    : values(program.values) {
  const std::vector<Slot> owners = owners_of(program);
  sources = sources_of(program, owners);
  is_functional = !program.has_varying_sizes && !has_hidden_writes(program, owners, sources);
  output = program.run(arguments, [&](Slot slot, const IValue& value) {
    values[slot] = value;
    if (sources[slot] == Source::weights || value.isNone()) return;
    is_functional = is_functional && value.isTensor();
    if (value.isTensor())
      values[slot] = at::zeros({}, value.toTensor().options()).expand_as(value.toTensor());
  });
}

Source Trace::source_of(const Operation& operation) const {
  return operation.results.empty() ? Source::weights : sources[operation.results.front()];
}

}  // namespace dgprobe::exported
