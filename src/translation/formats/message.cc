#include "translation/formats/message.h"

namespace xiyi::formats {

Translated<RichText> TranslateMessage(Segments& segments, const RichText& message,
                                      const Origin& origin, const MessageSyntax& /*syntax*/) {
  return segments.Translate(message, origin);
}

Translated<std::string> TranslateMessage(Segments& segments, std::string_view message,
                                         const Origin& origin, const MessageSyntax& syntax) {
  const Translated<RichText> made =
      TranslateMessage(segments, RichText{{.text = std::string(message)}}, origin, syntax);
  std::string text;
  for (const Inline& piece : made.text) text += piece.text;
  return {std::move(text), made.changed, made.complete};
}

}  // namespace xiyi::formats
