#include "translation/markup/run.h"

#include <algorithm>

#include "base/error.h"
#include "translation/markup/attributes.h"
#include "translation/markup/characters.h"
#include "translation/markup/readers.h"
#include "translation/markup/template_blocks.h"

namespace xiyi::markup {
namespace {

struct Element {
  uint32_t close = 0;
  bool holds_yes = false;
};

// By the index of their kOpen.
BudgetVector<Element> FindElements(std::span<const Token> tokens) {
  BudgetVector<Element> elements(tokens.size());
  std::vector<size_t> open;
  for (size_t i = 0; i < tokens.size(); ++i) {
    if (tokens[i].kind == Kind::kOpen) open.push_back(i);
    if (open.size() > kMaxDepth) FailTooDeep();
    if (tokens[i].kind != Kind::kClose) continue;
    Element& element = elements[open.back()];
    const Translate translate = tokens[open.back()].translate;
    open.pop_back();
    element.close = static_cast<uint32_t>(i);
    if (translate == Translate::kNever) element.holds_yes = false;
    if (!open.empty() && (element.holds_yes || translate == Translate::kYes)) {
      elements[open.back()].holds_yes = true;
    }
  }
  return elements;
}

// Or 0. Such a template ends a sentence, so that the words of each branch stay in it.
size_t FlowStatementEnd(std::string_view source, size_t at) {
  const size_t end = IsAmong(source[at], U"{<") ? TemplateAt(source, at).end : 0;
  return end != 0 && ControlsFlow(text::Span{at, end}.In(source)) ? end : 0;
}

// Reads the attributes of the start tag at `index`. Returns the index up to which the tokens after
// it must stay as they are.
size_t ReadStartTag(std::span<const Token> tokens, size_t index, std::string_view bytes,
                    bool translating, RunBuilder& builder) {
  const StartTag tag(bytes, tokens[index].span);
  ReadAttributes(bytes, tag, translating, builder);
  if (tag.name() != "option") return index;
  size_t end = index + 1;
  while (end < tokens.size() && !tokens[end].block) ++end;
  const bool closed = end < tokens.size() && TagName(tokens[end].span.In(bytes)) == "option" &&
                      !tokens[end].start_tag;
  const std::span<const Token> content = tokens.subspan(index + 1, end - index - 1);
  return KeepOptionValue(bytes, tag, content, closed, builder) ? index : end;
}

}  // namespace

void FailTooDeep() {
  Fail(ErrorCode::kLimitExceeded, "the markup is nested more than {} levels deep", kMaxDepth);
}

void Run::Pair() {
  std::vector<uint32_t> open;
  for (uint32_t i = 0; i < units.size(); ++i) {
    ParseBudget::Step();
    units[i].partner = kNone;
    if (units[i].kind == Kind::kOpen) open.push_back(i);
    if (open.size() > kMaxDepth) FailTooDeep();
    if (units[i].kind != Kind::kClose || open.empty()) continue;
    units[i].partner = open.back();
    units[open.back()].partner = i;
    open.pop_back();
  }
}

void RunBuilder::SetPlace(Place place) {
  EndRun();
  run_.place = place;
}

void RunBuilder::Text(std::string_view bytes, text::Span span) {
  bytes = bytes.substr(0, span.end);
  bool after_damage = false;
  for (text::Span at{span.begin, span.begin}; at.begin < span.end; at.begin = at.end) {
    ParseBudget::Step();
    const text::Character character = text::Decode(bytes, at.begin);
    const char32_t code = character.code;
    at.end = at.begin + character.size;
    const bool damage = !character.valid || IsControl(code);
    const size_t statement_end =
        code == kMaskedAtom ? FlowStatementEnd(source_.substr(0, span.end), at.begin) : 0;
    if (code == kMaskedBlock || statement_end != 0) {
      at.end = std::max(at.end, statement_end);
      EndRun();
    } else if (damage) {
      const bool masked = code == kMaskedAtom;
      if (!after_damage || !Extend(Kind::kAtom, at)) {
        Add(Kind::kAtom, at, {.silent = !masked, .masked = masked});
      }
    } else if (IsLineEnd(code)) {
      if (run_.place == Place::kText || (code != '\n' && code != '\r')) {
        EndRun();
      } else {
        AddBreak(at);
      }
    } else if ((code != ' ' && code != '\t') || !Extend(Kind::kBreak, at)) {
      Push(Kind::kCharacter, at, code);
    }
    after_damage = damage;
  }
}

void RunBuilder::Reference(text::Span span, std::string_view decoded) {
  if (decoded.empty()) return Add(Kind::kAtom, span);
  const text::Character first = text::Decode(decoded, 0);
  if (!first.valid || IsControl(first.code) || IsLineEnd(first.code)) {
    return Add(Kind::kAtom, span, {.silent = true});
  }
  for (size_t at = 0; at < decoded.size();) {
    const text::Character character = text::Decode(decoded, at);
    Push(Kind::kCharacter, {at == 0 ? span.begin : span.end, span.end}, character.code);
    at += character.size;
  }
}

void RunBuilder::Add(Kind kind, text::Span span, Traits traits) { Push(kind, span, 0, traits); }

void RunBuilder::EndRun() {
  if (run_.units.empty()) return;
  take_(run_);
  run_.units.clear();
}

void RunBuilder::Push(Kind kind, text::Span span, char32_t code, Traits traits) {
  ParseBudget::Step();
  if (!run_.units.empty() && run_.units.back().end != span.begin) EndRun();
  run_.units.push_back({static_cast<uint32_t>(span.begin), static_cast<uint32_t>(span.end), code,
                        kNone, kind, traits});
}

bool RunBuilder::Extend(Kind kind, text::Span span) {
  if (run_.units.empty()) return false;
  Unit& last = run_.units.back();
  if (last.kind != kind || last.end != span.begin) return false;
  last.end = static_cast<uint32_t>(span.end);
  return true;
}

void RunBuilder::AddBreak(text::Span span) {
  std::vector<Unit>& units = run_.units;
  while (!units.empty() && units.back().end == span.begin && units.back().span().size() == 1 &&
         IsAmong(units.back().code, U" \t")) {
    --span.begin;
    units.pop_back();
  }
  if (!Extend(Kind::kBreak, span)) Add(Kind::kBreak, span);
}

Translate TranslateFrom(std::string_view value) {
  const std::string word = AsciiLowerCase(text::Trim(value));
  if (word == "no") return Translate::kNo;
  return word == "yes" || word.empty() ? Translate::kYes : Translate::kInherit;
}

void Emit(const Token& token, std::string_view bytes, RunBuilder& builder) {
  if (token.block) {
    builder.EndRun();
    if (token.place) builder.SetPlace(*token.place);
  } else if (token.kind != Kind::kCharacter) {
    builder.Add(token.kind, token.span, token.traits);
  } else if (token.decoded.empty()) {
    builder.Text(bytes, token.span);
  } else {
    builder.Reference(token.span, token.decoded);
  }
}

void EmitTranslated(std::span<const Token> tokens, std::string_view bytes, bool translating,
                    RunBuilder& builder) {
  const BudgetVector<Element> elements = FindElements(tokens);
  std::vector<bool> outside;
  size_t fixed_end = 0;
  size_t label_end = 0;  // What a label holds names its target, attributes too.
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    ParseBudget::Step();
    const bool before = translating;
    if (token.start_tag && i >= label_end) {
      fixed_end = std::max(fixed_end, ReadStartTag(tokens, i, bytes, before, builder));
    }
    if (token.kind == Kind::kOpen) {
      if (token.traits.label) label_end = std::max<size_t>(label_end, elements[i].close);
      const bool inside =
          token.translate == Translate::kInherit ? before : token.translate == Translate::kYes;
      if (!inside && !elements[i].holds_yes) {
        i = elements[i].close;
        if (before && !token.block) {
          builder.Add(Kind::kAtom, {token.span.begin, tokens[i].span.end}, token.traits);
        }
        continue;
      }
      outside.push_back(before);
      translating = inside;
    } else if (token.kind == Kind::kClose) {
      translating = outside.back();
      outside.pop_back();
    }
    if (before && translating && (token.block || i >= fixed_end)) Emit(token, bytes, builder);
  }
}

}  // namespace xiyi::markup
