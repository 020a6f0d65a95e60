# The target `torch`, from the LibTorch inside PyTorch's wheel. The wheel's own CMake package would
# ask for a CUDA toolkit, which nothing here compiles with.

# The wheel also has the headers of its own fmt and oneDNN, which must not hide ours.
file(REAL_PATH ${DGPROBE_TORCH} torch_folder)
set(torch_headers ${PROJECT_BINARY_DIR}/torch-include)
file(MAKE_DIRECTORY ${torch_headers})
foreach(folder ATen c10 caffe2 torch)
  file(CREATE_LINK ${torch_folder}/include/${folder} ${torch_headers}/${folder} SYMBOLIC)
endforeach()

add_library(torch INTERFACE IMPORTED GLOBAL)
target_link_libraries(torch INTERFACE ${torch_folder}/lib/libtorch_cpu.so ${torch_folder}/lib/libc10.so)
# The build runs the worker, which would otherwise load the environment's LibTorch.
target_link_options(torch INTERFACE LINKER:--allow-shlib-undefined LINKER:-rpath,${torch_folder}/lib)
# Before the environment's folder, which has the headers of another LibTorch.
include_directories(SYSTEM ${torch_headers} ${torch_headers}/torch/csrc/api/include)
