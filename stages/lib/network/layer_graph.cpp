#include "stages/lib/network/layer_graph.hpp"

#include <algorithm>
#include <stdexcept>

namespace dgprobe {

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
    if (nodes_[input].last_use == node) values[input].reset();
  }
  return taken;
}

Tensor LayerGraph::forward(const Tensor& x, const Tensor& context, Tape* tape) const {
  Tensors values(nodes_.size());
  values[kInput] = x;
  values[kContext] = context;
  if (tape != nullptr) tape->assign(nodes_.size(), {});
  for (Value i = kContext + 1; i < nodes_.size(); ++i) {
    Tensors* saved = tape != nullptr && varies(i) ? &(*tape)[i] : nullptr;
    values[i] = nodes_[i].layer->forward(take_inputs(i, nodes_[i].inputs.size(), values), saved);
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
      Tensor& sum = cotangents[node.inputs[k]];
      sum = sum.defined() ? sum + parts[k] : parts[k];
    }
  }
  return cotangents[kInput];
}

}  // namespace dgprobe
