#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/text/unicode.h"
#include "translation/markup/budget.h"
#include "xiyi/markup.h"

// The output of every reader: runs of characters and inline tags, over source bytes.
namespace xiyi::markup {

inline constexpr size_t kMaxBytes = size_t{1} << 30;
inline constexpr size_t kMaxDepth = 512;
inline constexpr uint32_t kNone = UINT32_MAX;

// Bytes that replace template syntax before parsing: within a sentence, and between sentences.
inline constexpr char kMaskedAtom = '\2';
inline constexpr char kMaskedBlock = '\3';

// Throws Error(kLimitExceeded).
[[noreturn]] void FailTooDeep();

// Where a run stands, which decides how words are written there.
enum class Place : uint8_t {
  kText,
  kHtml,
  kHtmlInMarkdown,  // Where a blank line would end the block.
  kXml,
  kCdata,
  kMarkdown,
  kMarkdownInLine,  // After a heading's or cell's marker, where no other block can start.
};

inline bool IsMarkdown(Place place) {
  return place == Place::kMarkdown || place == Place::kMarkdownInLine;
}

enum class Kind : uint8_t {
  kCharacter,
  kBreak,  // A line end that reads as a space, with the next line's indentation and markers.
  kOpen,
  kClose,
  kAtom,  // Copied unchanged, such as code or a URL.
};

struct Traits {
  bool silent : 1 = false;       // An atom that is no word of its sentence, such as a comment.
  bool masked : 1 = false;       // A template or the like, which may be part of a URL.
  bool url : 1 = false;          // Adjacent letters would become part of it.
  bool ordered : 1 = false;      // As %s, its order among other such atoms matters.
  bool emphasis : 1 = false;     // Markdown's *, _ or ~.
  bool crowded : 1 = false;      // Emphasis that could pair with another's delimiter.
  bool label : 1 = false;        // A Markdown link whose words also name its target.
  bool opens_block : 1 = false;  // It would open a block at the start of a Markdown line.
};

struct Unit {
  uint32_t begin = 0;
  uint32_t end = 0;  // The later characters of one reference have no bytes of their own.
  char32_t code = 0;
  uint32_t partner = kNone;  // A pair's other unit, if that is in the run.
  Kind kind = Kind::kCharacter;
  Traits traits = {};

  text::Span span() const { return {begin, end}; }
  bool IsBlank() const {
    return kind == Kind::kBreak || (kind == Kind::kCharacter && text::IsSpace(code));
  }
};

// A line's or block's content. Its units follow each other in the source without a gap.
struct Run {
  std::vector<Unit> units;
  Place place = Place::kText;
  bool ascii = false;  // The document declares an encoding other than UTF-8.

  // Sets every partner.
  void Pair();
};

class RunBuilder;

// A text that markup holds in a notation of its own, such as an attribute's value or a title in
// front matter. It lies between runs, or inside one tag or atom.
struct Field {
  text::Span span;   // What its translation replaces.
  std::string text;  // Decoded.
  Markup markup = Markup::kText;
  // The bytes for `span`. It is called only if the translation differs from `text`.
  std::function<std::string(std::string_view translation)> encode;
  // If set, it reads the builder's source, which is `text`, in place of the reader of `markup`.
  std::function<void(RunBuilder& builder)> read = {};
};

// Source that is worked on once more when its passages have changed it, as a heading is that must
// keep its anchor. No two overlap.
struct Wrapper {
  text::Span span;
  std::function<std::string(std::string_view translated)> finish;
};

// A change that is made if any passage changes, such as that of HTML's `lang`.
struct Edit {
  text::Span span;
  std::string bytes;
};

// What a reader finds beside its runs, each in any order.
struct Extras {
  BudgetVector<Field> fields;
  BudgetVector<Wrapper> wrappers;
  BudgetVector<Edit> edits;
};

// Gathers units, in the source's order. A run also ends wherever bytes are left out.
class RunBuilder {
 public:
  // Borrows `source`.
  RunBuilder(std::string_view source, std::function<void(Run&)> take)
      : source_(source), take_(std::move(take)) {}

  // With nothing masked.
  std::string_view source() const { return source_; }

  void SetPlace(Place place);
  void SetAscii() { run_.ascii = true; }

  // `span` of `bytes`, which has the source's offsets.
  void Text(std::string_view bytes, text::Span span);
  // An escape or a character reference.
  void Reference(text::Span span, std::string_view decoded);
  void Add(Kind kind, text::Span span, Traits traits = {});
  void EndRun();

  Extras& extras() { return extras_; }

 private:
  void Push(Kind kind, text::Span span, char32_t code, Traits traits = {});
  // Makes the last unit reach to the end of `span`, if it is of that kind and touches it.
  bool Extend(Kind kind, text::Span span);
  void AddBreak(text::Span span);

  std::string_view source_;
  std::function<void(Run&)> take_;
  Run run_;
  Extras extras_;
};

// What a parser found, before it is known which of it is to be translated.

enum class Translate : uint8_t {
  kInherit,
  kYes,
  kNo,
  kNever,  // Code, whatever the elements within it say.
};

// From the value of a `translate` attribute.
Translate TranslateFrom(std::string_view value);

struct Token {
  Kind kind = Kind::kCharacter;  // Stands for any number of characters.
  text::Span span;
  Traits traits = {};
  Translate translate = Translate::kInherit;  // Of what a kOpen holds.
  bool block = false;                         // It ends a run, and is in none.
  std::optional<Place> place = {};            // Of what follows a block token, if that changes.
  std::string decoded = {};                   // If the characters are an escape or a reference.
  bool start_tag = false;  // Of HTML. EmitTranslated makes fields of its attributes.
};

using Tokens = BudgetVector<Token>;

// Emits one token, whatever it says of translating.
void Emit(const Token& token, std::string_view bytes, RunBuilder& builder);

// Emits what is to be translated, and as atoms the inline elements that are not. Pairs must be
// balanced. `translating` holds outside them all.
void EmitTranslated(std::span<const Token> tokens, std::string_view bytes, bool translating,
                    RunBuilder& builder);

}  // namespace xiyi::markup
