xiyi_module(generation
  SOURCES chat_template.cc local_generator.cc page_pool.cc sampler.cc stream.cc
  PUBLIC xiyi_base
  PRIVATE xiyi_gpu xiyi_models xiyi_scheduling)
