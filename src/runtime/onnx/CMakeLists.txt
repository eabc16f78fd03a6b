find_path(onnxruntime_INCLUDE_DIR onnxruntime_cxx_api.h REQUIRED
  PATH_SUFFIXES onnxruntime onnxruntime/core/session)

xiyi_module(onnx
  SOURCES batched_model.cc model_file.cc row_check.cc runtime.cc
    sessions.cc tensors.cc
  PUBLIC xiyi_scheduling
  PRIVATE hwy::hwy imported::xxhash_headers ${CMAKE_DL_LIBS})
target_include_directories(xiyi_onnx SYSTEM PUBLIC ${onnxruntime_INCLUDE_DIR})
# The runtime is not linked, but loaded on first use.
target_compile_definitions(xiyi_onnx PUBLIC ORT_API_MANUAL_INIT)
