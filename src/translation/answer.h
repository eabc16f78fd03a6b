#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "translation/markup/document.h"
#include "translation/scripts.h"
#include "xiyi/translator.h"

namespace xiyi::translation {

// Why a passage's answer is incomplete. The later, the less of it is of use.
enum class Fault {
  kNone,
  kLooped,
  kCutShort,
  kStoppedAtDollar,
  kWrongScript,
  kFragment,
  kHandedBack,
  kWordless,
};

// Of an answer that has words, and that the model ended itself.
Fault FaultOfWords(std::string_view answer, std::string_view source, std::span<const Term> terms,
                   const TargetScripts& scripts, bool upstream);

// What an answer is checked against.
struct Question {
  const markup::Passage& passage;
  std::span<const Term> terms;
  const TargetScripts& scripts;
  bool upstream;
};

// One try at a passage, in the source's markup and checked.
class Answer {
 public:
  // `ending` is kLooped or kCutShort if the reply was stopped.
  Answer(const Question& question, std::string reply, markup::Rendering rendering, Fault ending);

  const std::string& reply() const { return reply_; }
  const std::string& text() const { return rendering_.text; }
  Fault fault() const { return fault_; }
  std::span<const Term> missed() const { return missed_; }

  bool IsBetterThan(const Answer& other) const;

 private:
  std::string reply_;
  markup::Rendering rendering_;
  Fault fault_;
  std::vector<Term> missed_;
};

// Those on an answer to the passage at `source`.
void AddNotes(Fault fault, bool mended, std::span<const Term> missed, text::Span source,
              std::vector<TranslationNote>& notes);

// The kIncomplete that `notes` amount to, if any. `place_of` words where the note of an index is.
std::optional<Error> IncompleteError(std::span<const TranslationNote> notes,
                                     const std::function<std::string(size_t)>& place_of);

// For an untagged passage of plain text: the part of a reply's beginning with which its Answer's
// text will begin, whatever follows.
std::string_view CertainBeginning(std::string_view reply);

}  // namespace xiyi::translation
