xiyi_module(task
  SOURCES class_list.cc class_reader.cc class_rules.cc classification.cc description.cc
    extraction.cc fold.cc framing.cc item_reader.cc json_tree.cc label_tree.cc naming.cc pattern.cc
    phrase.cc request.cc schema.cc subject.cc task.cc value_types.cc
  PRIVATE xiyi_base xiyi_identifiers xiyi_text imported::pcre2)
