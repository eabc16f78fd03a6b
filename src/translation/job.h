#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "base/call_context.h"
#include "translation/planner.h"

// Gets passages answered, trying again where an answer is at fault. Neither function waits or
// throws. Each borrows `setup`, and calls `done` once, on any thread.
namespace xiyi::translation {

// As Engine::Submit.
void TranslateText(Setup& setup, std::string_view text, TranslationOptions options,
                   const CallContext& context, bool whole_passages,
                   const std::function<void(Translation)>& done);

// Passages that are apart from their documents.
struct PassageList {
  std::vector<markup::Passage> passages;
  std::vector<std::string> contexts;  // One each.
  // Gets each one's best answer as soon as there is no further try. Calls do not overlap.
  std::function<void(size_t passage, const Answer& answer)> on_answer;
};

// The Translation has only the counts of tokens, or an error that ended the work.
void TranslateList(Setup& setup, PassageList list, TranslationOptions options,
                   const CallContext& context, const std::function<void(Translation)>& done);

}  // namespace xiyi::translation
