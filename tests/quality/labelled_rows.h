#pragma once

#include "service/quality/labelled.h"

namespace xiyi::testing {

inline quality::LabelledRow Labelled(std::string_view json) {
  const OrderedJson fields = OrderedJson::parse(json);
  return quality::ReadLabelled(
      {.line = 1, .text = fields["text"], .fields = fields, .error = {}, .warning = {}}, "");
}

inline quality::LabelledRow Labelled(std::string_view json, const Task& task) {
  quality::LabelledRow row = Labelled(json);
  quality::Unasked unasked;
  quality::AssignTask(row, task, unasked);
  return row;
}

}  // namespace xiyi::testing
