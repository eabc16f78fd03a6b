# The back end's logic, which holds no CUDA and is always built. bench/gpu/run also compiles these
# sources, all but module.cc, with a bare compiler: they must use no other part of xiyi but headers.
xiyi_module(gpu
  SOURCES batch_plan.cc device.cc module.cc replica.cc worker.cc
  PUBLIC xiyi_nn
  PRIVATE ${CMAKE_DL_LIBS})
