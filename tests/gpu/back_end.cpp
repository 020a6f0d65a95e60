// Stands in for libtorch_cuda.so. Its tensors say that they are on cuda:0, and LibTorch's CPU
// kernels compute with them. As on a GPU, an operation refuses to mix them with the host's, and the
// host cannot read their memory.
//
// Each load, and each copy to the host, adds a line to the file that STAND_IN_LOG names. A tensor
// of more than STAND_IN_LARGEST bytes is out of memory.

#include <ATen/ATen.h>
#include <ATen/core/dispatch/Dispatcher.h>
#include <ATen/detail/CUDAHooksInterface.h>
#include <c10/core/impl/FakeGuardImpl.h>
#include <torch/library.h>

#include <fstream>

namespace {

using at::Tensor;

at::Device gpu() { return {at::kCUDA, 0}; }

std::string variable(const char* name, const char* fallback) {
  const char* value = std::getenv(name);
  return value == nullptr ? fallback : value;
}

void note(const std::string& line) {
  std::ofstream(variable("STAND_IN_LOG", "/dev/null"), std::ios::app) << line + '\n';
}

/// The storage of a tensor on the GPU owns one on the host, and has an address that faults.
c10::Storage on_gpu(const c10::Storage& host) {
  static const size_t largest = std::stoull(variable("STAND_IN_LARGEST", "1000000000000"));
  TORCH_CHECK_WITH(OutOfMemoryError, host.nbytes() <= largest, "CUDA out of memory");
  // NOLINTNEXTLINE(performance-no-int-to-ptr)
  void* address = reinterpret_cast<void*>(reinterpret_cast<uintptr_t>(host.data()) | (1ULL << 62));
  const auto release = [](void* owned) { delete static_cast<c10::Storage*>(owned); };
  return {c10::Storage::use_byte_size_t(), host.nbytes(),
          at::DataPtr(address, new c10::Storage(host), release, gpu())};
}

const c10::Storage& on_host(const c10::Storage& storage) {
  return *static_cast<const c10::Storage*>(storage.data_ptr().get_context());
}

void shape_like(const Tensor& tensor, const Tensor& like) {
  tensor.unsafeGetTensorImpl()->set_sizes_and_strides(like.sizes(), like.strides(),
                                                      like.storage_offset());
}

Tensor view_of(c10::Storage storage, c10::DispatchKey key, const Tensor& like) {
  Tensor view = at::detail::make_tensor<c10::TensorImpl>(std::move(storage),
                                                         c10::DispatchKeySet(key), like.dtype());
  shape_like(view, like);
  return view;
}

template <class Change>
void change_tensors(c10::IValue& value, const Change& change) {
  if (value.isTensor() && value.toTensor().defined()) value = change(value.toTensor());
  if (!value.isList()) return;
  const c10::impl::GenericList list = value.toList().copy();
  for (size_t i = 0; i < list.size(); ++i) {
    c10::IValue each = list.get(i);
    change_tensors(each, change);
    list.set(i, each);
  }
  value = list;
}

/// The tensors of one operation, on the GPU and as the CPU's kernel sees them.
class Twins {
 public:
  Tensor to_host(const Tensor& tensor) {
    for (const auto& [there, here] : pairs_) {
      if (there.is_same(tensor)) return here;
    }
    const Tensor view = view_of(on_host(tensor.storage()), c10::DispatchKey::CPU, tensor);
    return pairs_.emplace_back(tensor, view).second;
  }

  Tensor to_gpu(const Tensor& result) {
    for (const auto& [there, here] : pairs_) {
      if (!here.is_same(result)) continue;
      // It may have been resized.
      if (there.storage().nbytes() != here.storage().nbytes()) {
        const c10::Storage grown = on_gpu(here.storage());
        there.storage().set_data_ptr_noswap(std::move(grown.mutable_data_ptr()));
        there.storage().set_nbytes(grown.nbytes());
      }
      shape_like(there, here);
      return there;
    }
    for (const auto& [there, here] : pairs_) {
      if (here.is_alias_of(result)) return view_of(there.storage(), c10::DispatchKey::CUDA, result);
    }
    return view_of(on_gpu(result.storage()), c10::DispatchKey::CUDA, result);
  }

 private:
  std::vector<std::pair<Tensor, Tensor>> pairs_;
};

void run_on_host(const c10::OperatorHandle& op, torch::jit::Stack* stack) {
  const std::string& name = op.schema().name();
  const bool takes_host_indices = name == "aten::index" || name == "aten::_index_put_impl_";
  Twins twins;
  for (size_t i = stack->size() - op.schema().arguments().size(); i < stack->size(); ++i) {
    c10::IValue& value = stack->at(i);
    if (value.isDevice()) value = at::Device(at::kCPU);
    const bool may_be_on_host = takes_host_indices && value.isList();
    change_tensors(value, [&](const Tensor& tensor) {
      TORCH_CHECK(tensor.is_cuda() || tensor.dim() == 0 || may_be_on_host, name,
                  " expected all tensors to be on the same device, but found cuda:0 and cpu");
      return tensor.is_cuda() ? twins.to_host(tensor) : tensor;
    });
  }
  if (name == "aten::_local_scalar_dense" || name == "aten::nonzero" || name == "aten::equal")
    note("to_host 8");
  op.redispatchBoxed(c10::DispatchKeySet(c10::DispatchKey::CPU), stack);
  for (size_t i = stack->size() - op.schema().returns().size(); i < stack->size(); ++i)
    change_tensors(stack->at(i), [&](const Tensor& result) { return twins.to_gpu(result); });
}

Tensor& copy(Tensor& to, const Tensor& from, bool /*non_blocking*/) {
  if (to.is_cpu()) note("to_host " + std::to_string(to.nbytes()));
  Twins twins;
  (to.is_cpu() ? to : twins.to_host(to)).copy_(from.is_cpu() ? from : twins.to_host(from));
  return to;
}

/// LibTorch looks for this name.
struct CUDAHooks : at::CUDAHooksInterface {
  explicit CUDAHooks(at::CUDAHooksArgs /*unused*/) {}
  void init() const override {}
  [[nodiscard]] bool hasCUDA() const override { return true; }
  [[nodiscard]] bool isBuilt() const override { return true; }
  [[nodiscard]] bool isAvailable() const override { return true; }
  [[nodiscard]] c10::DeviceIndex deviceCount() const override { return 1; }
  [[nodiscard]] bool hasPrimaryContext(c10::DeviceIndex /*index*/) const override { return true; }
};

}  // namespace

// NOLINTBEGIN(cert-err58-cpp, bugprone-throwing-static-initialization)
namespace at {
REGISTER_CUDA_HOOKS(CUDAHooks);
}  // namespace at
// NOLINTEND(cert-err58-cpp, bugprone-throwing-static-initialization)

TORCH_LIBRARY_IMPL(aten, CUDA, library) {
  note("loaded " + variable("CUDA_VISIBLE_DEVICES", ""));
  c10::impl::DeviceGuardImplRegistrar(at::kCUDA, new c10::impl::FakeGuardImpl<at::kCUDA>());
  library.impl("copy_", copy);
  c10::Dispatcher& dispatcher = c10::Dispatcher::singleton();
  for (const c10::OperatorName& name : dispatcher.getAllOpNames()) {
    const std::optional<c10::OperatorHandle> op = dispatcher.findOp(name);
    if (op && name.name.starts_with("aten::") &&
        op->hasKernelForDispatchKey(c10::DispatchKey::CPU)) {
      library.impl(c10::toString(name).c_str(),
                   torch::CppFunction::makeFromBoxedFunction<&run_on_host>());
    }
  }
}
