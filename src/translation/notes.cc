#include "translation/notes.h"

#include "base/json.h"
#include "text/unicode.h"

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

namespace translation {

OrderedJson NotesJson(const Translation& translation, std::string_view source_text) {
  OrderedJson notes = OrderedJson::array();
  // Notes come in the text's order, so counting on from the last one keeps this linear.
  size_t bytes = 0;
  size_t start = 0;
  for (const TranslationNote& note : translation.notes) {
    if (note.start_pos < bytes) bytes = start = 0;
    start += text::CountCodePoints(text::Span{bytes, note.start_pos}.In(source_text));
    bytes = note.start_pos;
    const size_t size = text::CountCodePoints(text::Span{bytes, note.end_pos}.In(source_text));
    notes.push_back({{"kind", NameOf(note.kind)},
                     {"message", note.message},
                     {"start", start},
                     {"end", start + size}});
  }
  return notes;
}

OrderedJson TranslationJson(const Translation& translation, std::string_view source_text) {
  OrderedJson json;
  json["text"] = source_text;
  json["translation"] = translation.text;
  json["source"] = translation.source.empty() ? OrderedJson() : OrderedJson(translation.source);
  json["target"] = translation.target;
  if (!translation.notes.empty()) json["notes"] = NotesJson(translation, source_text);
  if (translation.error) json["error"] = translation.error->what();
  return json;
}

}  // namespace translation
}  // namespace xiyi
