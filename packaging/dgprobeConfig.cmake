# Defines dgprobe::geometry. Its dependencies are in the same conda environment.
if(TARGET dgprobe::geometry)
  return()
endif()
file(REAL_PATH ${CMAKE_CURRENT_LIST_DIR} dgprobe_prefix)
cmake_path(SET dgprobe_prefix NORMALIZE ${dgprobe_prefix}/../../..)

add_library(dgprobe::geometry STATIC IMPORTED)
set_target_properties(dgprobe::geometry PROPERTIES IMPORTED_LOCATION ${dgprobe_prefix}/lib/libdgprobe_geometry.a)
target_compile_features(dgprobe::geometry INTERFACE cxx_std_23)
target_include_directories(dgprobe::geometry INTERFACE ${dgprobe_prefix}/include/dgprobe ${dgprobe_prefix}/include)
# LibTorch embeds another oneDNN, whose template symbols must not be mixed with ours.
target_compile_options(dgprobe::geometry INTERFACE -fvisibility=hidden)
target_link_directories(dgprobe::geometry INTERFACE ${dgprobe_prefix}/lib)
target_link_options(dgprobe::geometry INTERFACE LINKER:-rpath,${dgprobe_prefix}/lib LINKER:--disable-new-dtags)
# Assimp exports functions with the names of libzip's and LibTorch's, so it must follow them.
target_link_libraries(dgprobe::geometry INTERFACE torch_cpu c10 dnnl fmt
  exif hdf5 jpeg leptonica png tiff webp webpdemux zip assimp gomp pthread dl)
