#pragma once

#include <string_view>
#include <vector>

#include "base/json.h"
#include "xiyi/result.h"
#include "xiyi/task.h"

// Reads a language model's reply to a question.h, and holds it to the task and the text.
namespace xiyi::opinion {

struct Answer {
  // As in Outcome, each with confidence 1.
  std::vector<ExtractionResult> results;
  // False if spans were left out, since the text or the task does not have them.
  bool whole = true;
};

// `top` is as in Options. Throws Error(kNetwork) for a reply that is no answer, with a reason that
// does not quote it.
Answer ReadAnswer(std::string_view reply, const Task& task, std::string_view text, size_t top = 0);

// Its two kinds, from the reply's JSON.
Answer ReadClasses(const Json& reply, const Task& task, std::string_view text, size_t top);
Answer ReadSpans(const Json& reply, const Task& task, std::string_view text, size_t top);

[[noreturn]] void FailAnswer(std::string_view predicate);

// What differs between two spellings of the same words is taken out: white space gives 0, and
// full-width and capital letters give ASCII's small ones.
char32_t Folded(char32_t code);
std::u32string Folded(std::string_view words);

}  // namespace xiyi::opinion
