#include "translation/markup/tokens.h"

#include <vector>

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

}  // namespace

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
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Token& token = tokens[i];
    ParseBudget::Step();
    const bool before = translating;
    if (token.kind == Kind::kOpen) {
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
    if (before && translating) Emit(token, bytes, builder);
  }
}

std::string AsciiLowerCase(std::string_view text) {
  std::string lower(text);
  for (char& letter : lower) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return lower;
}

bool IsListed(std::string_view name, std::string_view list) {
  return list.find(' ' + std::string(name) + ' ') != list.npos;
}

}  // namespace xiyi::markup
