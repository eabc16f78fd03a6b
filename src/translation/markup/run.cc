#include "translation/markup/run.h"

#include "base/error.h"
#include "translation/markup/characters.h"

namespace xiyi::markup {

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
    if (code == kMaskedBlock) {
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

}  // namespace xiyi::markup
