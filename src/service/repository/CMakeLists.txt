xiyi_messages(xiyi_repository_messages model_config)
xiyi_module(repository
  SOURCES checkpoint_servable.cc config_file.cc onnx_servable.cc prediction_tensors.cc
    predictor_servable.cc repository.cc servable.cc tensors.cc
  PUBLIC xiyi_repository_messages xiyi_service
  PRIVATE xiyi_generation xiyi_hub xiyi_onnx xiyi_text xiyi_translation)

# No inference goes through these, and they are slow to compile.
set_source_files_properties(config_file.cc
  ${generated}/service/repository/model_config.pb.cc PROPERTIES COMPILE_OPTIONS -O1)
