#include "translation/answer.h"

#include <unicode/uchar.h>

#include <algorithm>
#include <array>
#include <set>
#include <tuple>

#include "base/format.h"
#include "files/rows/messages.h"
#include "translation/folding.h"
#include "translation/terms.h"

namespace xiyi::translation {
namespace {

// Signs that an answer is not whole, though the model ended it itself.

bool NamesDollars(std::u32string_view folded) {
  constexpr std::array<std::u32string_view, 12> kNames = {U"dollar", U"dolar", U"dólar", U"usd",
                                                          U"美元",   U"美金",  U"ドル",  U"달러",
                                                          U"доллар", U"долар", U"دولار", U"डॉलर"};
  return std::ranges::any_of(
      kNames, [&](std::u32string_view name) { return folded.find(name) != folded.npos; });
}

// One that has separators, as 1,000.50 has, counts once.
size_t CountNumbers(std::u32string_view text) {
  size_t count = 0;
  bool inside = false;
  for (const char32_t code : text) {
    const bool digit = u_isdigit(static_cast<UChar32>(code)) != 0;
    count += digit && !inside ? 1 : 0;
    inside = digit || (inside && (code == U',' || code == U'.'));
  }
  return count;
}

// Some GGUF files of HY-MT declare "$" as their end token. This is whether `answer` seems to stop
// where it would have had one.
bool StopsAtDollar(std::string_view answer, std::string_view source) {
  const std::u32string made = Folded(Normalised(answer));
  const std::u32string given = Folded(Normalised(source));
  const bool has_sign = source.find('$') != source.npos;
  if (made.empty() || made.find(U'$') != made.npos || NamesDollars(made)) return false;
  if (!has_sign && !NamesDollars(given)) return false;
  const size_t numbers = CountNumbers(given);
  if (numbers > 0 ? CountNumbers(made) >= numbers : !has_sign) return false;
  // The amount may have been put into words.
  const bool ended = u_hasBinaryProperty(static_cast<UChar32>(made.back()), UCHAR_S_TERM) != 0;
  return !ended || 4 * WeightOf(answer) < 3 * WeightOf(source);
}

// Whether it is a few letters for a long source, or closes braces that nothing opened, as what is
// left of a server's broken chat template does.
bool IsFragment(std::string_view answer, std::string_view source) {
  constexpr size_t kLongSource = 150;
  constexpr size_t kMostShrinking = 12;
  // A source with fewer is laughter or the like, which a word may render.
  constexpr size_t kLeastDifferentCharacters = 16;
  if (answer.find('}') < answer.find('{') && source.find('}') == source.npos) return true;
  const size_t weight = WeightOf(source);
  if (weight < kLongSource || kMostShrinking * WeightOf(answer) >= weight) return false;
  const std::u32string characters = Normalised(source);
  return std::set(characters.begin(), characters.end()).size() >= kLeastDifferentCharacters;
}

using NoteKind = TranslationNote::Kind;

Fault FaultOf(const Question& question, const markup::Rendering& rendering, Fault ending) {
  if (rendering.untranslated) return Fault::kWordless;
  if (ending != Fault::kNone) return ending;
  return FaultOfWords(rendering.words, question.passage.words, question.terms, question.scripts,
                      question.upstream);
}

std::pair<NoteKind, const char*> NoteOn(Fault fault) {
  switch (fault) {
    case Fault::kLooped:
      return {NoteKind::kRepetition,
              "the model repeated itself and was stopped; the rest may be missing"};
    case Fault::kCutShort:
      return {NoteKind::kCutShort,
              "the model reached its limit of tokens; the rest may be missing"};
    case Fault::kStoppedAtDollar:
      return {NoteKind::kCutShort,
              "the answer stops where a $ belongs; the upstream server may take that for its end "
              "token"};
    case Fault::kWrongScript:
      return {NoteKind::kWrongScript, "much of the answer is not in the target language's script"};
    case Fault::kFragment:
      return {NoteKind::kCutShort,
              "the answer is a mere fragment; the model's chat template may be wrong"};
    case Fault::kHandedBack:
      return {NoteKind::kUntranslated, "the model handed the source back untranslated"};
    default:
      return {NoteKind::kUntranslated, "the model gave no words, so the source's are kept"};
  }
}

}  // namespace

Fault FaultOfWords(std::string_view answer, std::string_view source, std::span<const Term> terms,
                   const TargetScripts& scripts, bool upstream) {
  const bool wrong_script = scripts.AreMissedBy(answer, source, terms);
  if (Normalised(answer) == Normalised(source)) {
    const bool foreign = wrong_script || (terms.empty() && scripts.IsOtherLanguage(answer));
    return foreign ? Fault::kHandedBack : Fault::kNone;
  }
  if (wrong_script) return Fault::kWrongScript;
  if (upstream && StopsAtDollar(answer, source)) return Fault::kStoppedAtDollar;
  return IsFragment(answer, source) ? Fault::kFragment : Fault::kNone;
}

Answer::Answer(const Question& question, std::string reply, markup::Rendering rendering,
               Fault ending)
    : reply_(std::move(reply)),
      rendering_(std::move(rendering)),
      fault_(FaultOf(question, rendering_, ending)),
      missed_(MissedTerms(question.terms, rendering_.words)) {}

bool Answer::IsBetterThan(const Answer& other) const {
  const auto faults = [](const Answer& answer) {
    return std::tuple(answer.fault_, answer.missed_.size(), answer.rendering_.mended);
  };
  return faults(*this) < faults(other);
}

void AddNotes(Fault fault, bool mended, std::span<const Term> missed, text::Span source,
              std::vector<TranslationNote>& notes) {
  const auto add = [&](NoteKind kind, std::string message) {
    notes.push_back({kind, std::move(message), source.begin, source.end});
  };
  if (fault != Fault::kNone) std::apply(add, NoteOn(fault));
  if (mended) {
    add(NoteKind::kTagsMended, "the model misplaced tags or placeholders, so they were put back");
  }
  for (const Term& term : missed) {
    add(NoteKind::kTermMissed, Formatted("the term {} was not translated as {}",
                                         rows::Quoted(term.source), rows::Quoted(term.target)));
  }
}

std::optional<Error> IncompleteError(std::span<const TranslationNote> notes,
                                     const std::function<std::string(size_t)>& place_of) {
  const auto is_fault = [](const TranslationNote& note) {
    return note.kind == NoteKind::kRepetition || note.kind == NoteKind::kCutShort ||
           note.kind == NoteKind::kUntranslated || note.kind == NoteKind::kWrongScript;
  };
  const auto first = std::ranges::find_if(notes, is_fault);
  if (first == notes.end()) return std::nullopt;
  const auto count = std::ranges::count_if(notes, is_fault);
  return Error(ErrorCode::kIncomplete,
               Formatted("the translation is incomplete {}at {}: {}",
                         count > 1 ? Formatted("in {} passages, first ", count) : "",
                         place_of(first - notes.begin()), first->message));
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

namespace xiyi {

std::string_view NameOf(TranslationNote::Kind kind) {
  using Kind = TranslationNote::Kind;
  switch (kind) {
    case Kind::kTermMissed:
      return "term_missed";
    case Kind::kTagsMended:
      return "tags_mended";
    case Kind::kRepetition:
      return "repetition";
    case Kind::kCutShort:
      return "cut_short";
    case Kind::kUntranslated:
      return "untranslated";
    case Kind::kContextCut:
      return "context_cut";
    case Kind::kWrongScript:
      return "wrong_script";
  }
  return "unknown";
}

}  // namespace xiyi
