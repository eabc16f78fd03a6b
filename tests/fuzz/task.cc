// Descriptions, lists of classes and schemas.
#include "xiyi/task.h"

#include "fuzz/fuzz.h"

void xiyi::fuzz::Try(std::string_view bytes) {
  const Task task = bytes.starts_with('{')   ? Task::FromSchema(bytes)
                    : bytes.starts_with(',') ? Task::FromClassList(bytes.substr(1))
                                             : Task::FromDescription(bytes);
  const std::string json = task.ToJson();
  try {
    Require(Task::FromSchema(json).ToJson() == json);
  } catch (const Error&) {
    Require(false);
  }
}
