xiyi_module(generation
  SOURCES chat_template.cc circuit_breaker.cc drafter.cc generator.cc local_generator.cc page_pool.cc
    sampler.cc step_costs.cc step_planner.cc stream.cc upstream_generator.cc upstream_server.cc
  PUBLIC xiyi_hub
  PRIVATE xiyi_models xiyi_scheduling)
