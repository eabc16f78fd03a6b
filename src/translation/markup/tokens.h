#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "translation/markup/run.h"

// What a parser found, before it is known which of it is to be translated.
namespace xiyi::markup {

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
};

using Tokens = BudgetVector<Token>;

// Emits one token, whatever it says of translating.
void Emit(const Token& token, std::string_view bytes, RunBuilder& builder);

// Emits what is to be translated, and as atoms the inline elements that are not. Pairs must be
// balanced. `translating` holds outside them all.
void EmitTranslated(std::span<const Token> tokens, std::string_view bytes, bool translating,
                    RunBuilder& builder);

std::string AsciiLowerCase(std::string_view text);

// Whether `name` is in a list that has a space on both sides of each name.
bool IsListed(std::string_view name, std::string_view list);

}  // namespace xiyi::markup
