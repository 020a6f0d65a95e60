#include "stages/lib/network/layer_graph.hpp"

#include <algorithm>
#include <stdexcept>

namespace dgprobe {
namespace {

/// In the place of `part` if nothing else holds that, which saves a sweep through new memory.
Tensor added(const Tensor& part, const Tensor& sum) {
  const bool own = part.use_count() == 1 && part.storage().use_count() == 1;
  return own && part.is_non_overlapping_and_dense() ? part.add_(sum) : part + sum;
}

}  // namespace

bool LayerGraph::varies(Value value) const {
  return value == kInput || nodes_[value].varying_inputs > 0;
}

LayerGraph::Value LayerGraph::append(std::unique_ptr<Layer> layer, std::vector<Value> inputs) {
  const auto varying = [this](Value input) { return varies(input); };
  if (!std::ranges::is_partitioned(inputs, varying)) {
    throw std::logic_error("a layer's constant inputs must follow those that depend on x");
  }
  const auto count = static_cast<size_t>(std::ranges::count_if(inputs, varying));
  for (const Value input : inputs) nodes_[input].last_use = nodes_.size();
  nodes_.push_back(
      {.layer = std::move(layer), .inputs = std::move(inputs), .varying_inputs = count});
  return nodes_.size() - 1;
}

Tensors LayerGraph::take_inputs(Value node, size_t count, Tensors& values) const {
  const std::span inputs(nodes_[node].inputs.data(), count);
  Tensors taken;
  for (const Value input : inputs) taken.push_back(values[input]);
  for (const Value input : inputs) {
    if (varies(input) && nodes_[input].last_use == node) values[input].reset();
  }
  return taken;
}

Tensors LayerGraph::constants(const Tensors& contexts) const {
  Tensors values(nodes_.size());
  auto context = contexts.begin();
  for (Value i = kContext; i < nodes_.size(); ++i) {
    if (varies(i)) continue;
    const Node& node = nodes_[i];
    values[i] = node.layer == nullptr
                    ? *context++
                    : node.layer->forward(take_inputs(i, node.inputs.size(), values), nullptr);
  }
  return values;
}

Tensor LayerGraph::forward(const Tensor& x, Tensors values, Tape* tape) const {
  values[kInput] = x;
  if (tape != nullptr) tape->assign(nodes_.size(), {});
  for (Value i = kContext + 1; i < nodes_.size(); ++i) {
    if (!varies(i)) continue;
    values[i] = nodes_[i].layer->forward(take_inputs(i, nodes_[i].inputs.size(), values),
                                         tape != nullptr ? &(*tape)[i] : nullptr);
  }
  return values.back();
}

Tensor LayerGraph::tangent(const Tape& tape, const Tensor& v) const {
  Tensors tangents(nodes_.size());
  tangents[kInput] = v;
  for (Value i = kContext + 1; i < nodes_.size(); ++i) {
    if (!varies(i)) continue;
    tangents[i] =
        nodes_[i].layer->tangent(take_inputs(i, nodes_[i].varying_inputs, tangents), tape[i]);
  }
  return tangents.back();
}

Tensor LayerGraph::adjoint(const Tape& tape, const Tensor& u) const {
  Tensors cotangents(nodes_.size());
  cotangents.back() = u;
  for (Value i = nodes_.size() - 1; i > kContext; --i) {
    if (!cotangents[i].defined()) continue;
    const Node& node = nodes_[i];
    const Tensors parts = node.layer->adjoint(std::exchange(cotangents[i], {}), tape[i]);
    for (size_t k = 0; k < node.varying_inputs; ++k) {
      if (!parts[k].defined()) continue;
      Tensor& sum = cotangents[node.inputs[k]];
      sum = sum.defined() ? added(parts[k], sum) : parts[k];
    }
  }
  return cotangents[kInput];
}

}  // namespace dgprobe
