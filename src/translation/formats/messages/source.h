#pragma once

#include <bitset>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "translation/formats/messages/accelerator.h"
#include "translation/formats/messages/choices.h"
#include "translation/formats/messages/directives.h"
#include "translation/formats/messages/message.h"
#include "translation/formats/messages/tokens.h"

namespace xiyi::formats::message {

// All that is known of a message before it is translated. Offsets count in `text`.
struct Source {
  std::string text;  // With a space for each of the caller's tags, and without the accelerator.
  std::map<size_t, const Inline*> tags;
  MessageSyntax syntax;  // With what the words tell.
  Branch whole;
  std::optional<Accelerator> accelerator;
  Directives directives;
  std::vector<Token> tokens;
  text::Span counter;         // The directive for which MessageSyntax::count stands, if any.
  std::bitset<256> in_words;  // The bytes that it has outside its tokens.
  bool has_choices = false;
  bool has_markup = false;
  bool curls = false;  // A straight apostrophe might quote.
};

// Borrows the message's tags. Nothing if it has a plural or select that cannot be read.
std::optional<Source> ReadSource(const RichText& message, const MessageSyntax& syntax);

bool IsNameByte(char byte);

// Whether `rest` begins with a character reference, such as &amp;.
bool StartsReference(std::string_view rest);

}  // namespace xiyi::formats::message
