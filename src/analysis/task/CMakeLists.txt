xiyi_module(task
  SOURCES catch_all.cc class_list.cc class_reader.cc class_rules.cc
    classification.cc description.cc extraction.cc fold.cc framing.cc item_reader.cc json_tree.cc
    kind.cc label_tree.cc mentions.cc naming.cc outline.cc pattern.cc phrase.cc request.cc scale.cc
    schema.cc task.cc
  PRIVATE xiyi_base xiyi_text imported::pcre2)
