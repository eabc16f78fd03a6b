#include "server/task_name.h"

#include "task/phrase.h"
#include "task/words/extraction.h"
#include "text/unicode.h"
#include "xiyi/error.h"
#include "xiyi/task.h"

namespace xiyi::server {

bool ReadsAsName(std::string_view task) {
  // So little compiles quickly enough for an event loop.
  constexpr size_t kLongestName = 128;
  static const task::Pattern kAsciiWord{"[a-z0-9_./@-]{1,128}"};
  static const task::Pattern kWords{"[\\pL\\pM\\pN _./@-]{1,128}"};
  task = text::Trim(task);
  if (task.size() > kLongestName || !text::IsValidUtf8(task)) return false;
  const task::Phrase phrase(task);
  if (phrase.Is(kAsciiWord)) return true;
  if (!phrase.Is(kWords) || phrase.Has(task::words::kQuestionWord)) return false;
  try {
    // The rules take words that they do not know for one label to extract.
    const Task read = Task::FromDescription(task);
    return read.labels().size() == 1 && read.labels()[0].name == task;
  } catch (const Error&) {
    // A sentence is better served by the rules' own refusal.
    return task.find(' ') == std::string_view::npos;
  }
}

}  // namespace xiyi::server
