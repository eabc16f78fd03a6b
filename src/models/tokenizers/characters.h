#pragma once

// The classes of characters that tokenizers tell apart.
namespace xiyi::text {

// Which tables to go by. Parts of the `tokenizers` library still have those of about Unicode 9, and
// so treat a later character as unassigned.
enum class Unicode { kCurrent, kOfTokenizers };

// What BERT takes out of a text: controls that are no line end or tab, and U+FFFD.
bool IsDropped(char32_t code, Unicode version);
// ASCII's symbols count too.
bool IsPunctuation(char32_t code, Unicode version);
// A nonspacing mark.
bool IsAccent(char32_t code, Unicode version);
// Whether its decomposition and combining class are known.
bool HasNormalForm(char32_t code, Unicode version);

bool IsChinese(char32_t code);
// What a regular expression's \w matches.
bool IsWordCharacter(char32_t code);

}  // namespace xiyi::text
