#include "translation/answer.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <tuple>

#include "base/format.h"
#include "rows/messages.h"
#include "translation/prompt.h"
#include "translation/terms.h"

namespace xiyi::translation {

Answer::Answer(const markup::Document& document, size_t passage, std::string_view reply,
               Ending ending, std::span<const Term> terms)
    : source_(document.passages()[passage].source),
      rendering_(document.Render(passage, Unwrapped(reply, document.passages()[passage].text))),
      ending_(ending),
      missed_(MissedTerms(terms, rendering_.words)) {}

bool Answer::IsBetterThan(const Answer& other) const {
  const auto faults = [](const Answer& answer) {
    return std::tuple(answer.rendering_.untranslated, answer.ending_ != Ending::kWhole,
                      answer.missed_.size(), answer.rendering_.mended);
  };
  return faults(*this) < faults(other);
}

void Answer::AddNotes(std::vector<TranslationNote>& notes) const {
  using Kind = TranslationNote::Kind;
  const auto add = [&](Kind kind, std::string message) {
    notes.push_back({kind, std::move(message), source_.begin, source_.end});
  };
  if (rendering_.untranslated) {
    add(Kind::kUntranslated, "the model gave no words, so the source's are kept");
  }
  if (ending_ == Ending::kLooped) {
    add(Kind::kRepetition, "the model repeated itself and was stopped; the rest may be missing");
  }
  if (ending_ == Ending::kCutShort) {
    add(Kind::kCutShort, "the model reached its limit of tokens; the rest may be missing");
  }
  if (rendering_.mended) {
    add(Kind::kTagsMended, "the model misplaced tags or placeholders, so they were put back");
  }
  for (const Term& term : missed_) {
    add(Kind::kTermMissed, Formatted("the term {} was not translated as {}",
                                     rows::Quoted(term.source), rows::Quoted(term.target)));
  }
}

// Rendering changes tags, white space and invisible characters, and discards a reply without words.
std::string_view CertainBeginning(std::string_view reply) {
  reply.remove_prefix(std::min(reply.find_first_not_of(" \n"), reply.size()));
  bool has_word = false;
  size_t end = 0;
  for (size_t at = 0; at < reply.size();) {
    const text::Character character = text::Decode(reply, at);
    const auto code = static_cast<UChar32>(character.code);
    const bool lone_space = code == ' ' && at == end;
    const bool visible = u_isgraph(code) != 0 && code != 0xFEFF;
    if (!lone_space && (code == '<' || !visible)) break;
    at += character.size;
    if (!lone_space) end = at;
    has_word = has_word || u_isalpha(code) != 0;
  }
  return reply.substr(0, has_word ? end : 0);
}

}  // namespace xiyi::translation
