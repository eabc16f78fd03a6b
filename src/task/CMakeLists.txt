xiyi_module(task
  SOURCES catch_all.cc json_tree.cc schema.cc task.cc
  PRIVATE xiyi_base xiyi_text)
