// Descriptions in regular wordings, lists of classes and schemas.
#include "xiyi/task.h"

#include "analysis/task/questions.h"
#include "fuzz/fuzz.h"

namespace {

// In place of the tagger: marks of three characters, of which the first chooses the role.
std::vector<xiyi::task::Marking> MarkAnyhow(std::string_view description) {
  using xiyi::task::Role;
  std::vector<xiyi::task::Mark> marks;
  for (size_t at = 0; at < description.size();
       at = xiyi::text::SkipCodePoints(description, at, 4)) {
    const char32_t code = xiyi::text::Decode(description, at).code;
    marks.push_back({static_cast<Role>(code % static_cast<char32_t>(Role::kOtherJob)),
                     static_cast<uint8_t>(code % 3),
                     code % 5 == 0,
                     code % 11 == 0,
                     {at, xiyi::text::SkipCodePoints(description, at, 3)}});
  }
  return {{marks, 1}};
}

}  // namespace

void xiyi::fuzz::Try(std::string_view bytes) {
  const Task task = bytes.starts_with('{')   ? Task::FromSchema(bytes)
                    : bytes.starts_with(',') ? Task::FromClassList(bytes.substr(1))
                                             : task::ReadDescription(bytes, MarkAnyhow)[0].task;
  const std::string json = task.ToJson();
  try {
    Require(Task::FromSchema(json).ToJson() == json);
  } catch (const Error&) {
    Require(false);
  }
}
