#pragma once

#include <oneapi/dnnl/dnnl.hpp>
#include <unordered_map>

#include "stages/lib/numerics/tensor.hpp"

namespace dgprobe::onednn {

using dnnl::memory;
using Layout = memory::format_tag;

inline const dnnl::engine& engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

inline memory::desc floats(const memory::dims& sizes, Layout layout) {
  return {sizes, memory::data_type::f32, layout};
}

inline memory wrap(const memory::desc& layout, const Tensor& x) {
  return {layout, engine(), x.data_ptr()};
}

inline void execute(const dnnl::primitive& primitive,
                    const std::unordered_map<int, memory>& arguments) {
  thread_local dnnl::stream stream(engine());
  primitive.execute(stream, arguments);
  stream.wait();
}

}  // namespace dgprobe::onednn
