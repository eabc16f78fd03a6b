#include "analysis/task/catch_all.h"

#include <algorithm>
#include <ranges>

#include "analysis/task/phrase.h"
#include "analysis/task/words/classification.h"

namespace xiyi::task {
namespace {

// Labels from a schema are any strings, and are not yet validated.
bool Says(std::string_view written, bool (Phrase::*test)(const Pattern&) const,
          const Pattern& pattern) {
  return text::IsValidUtf8(written) && (Phrase(written, Syntax::kName).*test)(pattern);
}

bool IsCatchAll(const Label& label) {
  if (!label.children.empty()) return false;
  if (Says(label.description, &Phrase::Is, words::kCatchAll) ||
      Says(label.description, &Phrase::Is, words::kNoFit)) {
    return true;
  }
  return Says(label.name, &Phrase::Is, words::kCatchAll) &&
         (label.description.empty() || Says(label.description, &Phrase::Has, words::kAnythingElse));
}

}  // namespace

void MarkCatchAll(std::vector<Label>& siblings) {
  if (siblings.size() < 2 || std::ranges::any_of(siblings, &Label::catch_all)) return;
  const auto backwards = std::views::reverse(siblings);
  const auto last = std::ranges::find_if(backwards, IsCatchAll);
  if (last != backwards.end()) last->catch_all = true;
}

}  // namespace xiyi::task
