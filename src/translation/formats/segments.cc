#include "translation/formats/segments.h"

#include <algorithm>
#include <charconv>
#include <utility>

namespace xiyi::formats {
namespace {

// Rich text goes through a Document as one string. A tag is this byte, its index and a semicolon.
// No answer holds the byte, since it is not UTF-8, and in the source's words it is doubled.
constexpr char kTagMark = '\xFF';

// Returns where each piece ends.
std::vector<size_t> Flatten(const RichText& pieces, std::string& flat) {
  std::vector<size_t> ends;
  ends.reserve(pieces.size());
  for (const Inline& piece : pieces) {
    if (piece.kind != Kind::kCharacter) {
      flat.append(1, kTagMark).append(std::to_string(ends.size())).push_back(';');
    } else {
      for (const char byte : piece.text) flat.append(byte == kTagMark ? 2 : 1, byte);
    }
    ends.push_back(flat.size());
  }
  return ends;
}

RichText Unflatten(std::string_view flat, const RichText& source) {
  RichText pieces;
  const auto add_words = [&](std::string_view words) {
    if (words.empty()) return;
    if (pieces.empty() || pieces.back().kind != Kind::kCharacter) pieces.emplace_back();
    pieces.back().text += words;
  };
  for (size_t mark = flat.find(kTagMark); mark != flat.npos; mark = flat.find(kTagMark)) {
    const bool doubled = flat.substr(mark + 1).starts_with(kTagMark);
    add_words(flat.substr(0, mark + (doubled ? 1 : 0)));
    const size_t end = doubled ? mark + 1 : flat.find(';', mark);
    size_t index = 0;
    if (!doubled) {
      std::from_chars(&flat[mark + 1], &flat[end], index);
      pieces.push_back(source.at(index));
    }
    flat.remove_prefix(end + 1);
  }
  add_words(flat);
  return pieces;
}

}  // namespace

Translated<std::string> Segments::Translate(std::string_view text, Markup markup,
                                            const Origin& origin) {
  const markup::Document document(text, markup, settings_.fits, settings_.check,
                                  {settings_.target, settings_.site});
  return Write(document, text, origin, true);
}

Translated<RichText> Segments::Translate(const RichText& text, const Origin& origin) {
  std::string flat;
  const std::vector<size_t> ends = Flatten(text, flat);
  const auto read = [&](markup::RunBuilder& builder) {
    for (size_t i = 0; i < text.size(); ++i) {
      const text::Span span{i == 0 ? 0 : ends[i - 1], ends[i]};
      if (text[i].kind == Kind::kCharacter) {
        builder.Text(flat, span);
      } else {
        builder.Add(text[i].kind, span, text[i].traits);
      }
    }
  };
  const Translated<std::string> made =
      Write(markup::Document(flat, read, settings_.fits, settings_.check), flat, origin, false);
  return {made.changed ? Unflatten(made.text, text) : text, made.changed, made.complete};
}

Translated<std::string> Segments::Write(const markup::Document& document, std::string_view source,
                                        Origin origin, bool with_offsets) {
  Check();
  Translated<std::string> made;
  markup::Document::Writer writer(document, made.text);
  const size_t start = origin.offset;
  for (const markup::Passage& passage : document.passages()) {
    Check();
    if (with_offsets) origin.offset = start + passage.source.begin;
    const std::optional<Answers::Answer> answer = answers_.Find(passage, origin);
    discarded_ |= !answer;
    made.complete &= !answer || answer->complete;
    const markup::Rendering rendering = writer.Add(answer ? answer->text : passage.text);
    if (answer) answers_.Used(rendering, origin);
  }
  made.changed = made.text != source;
  changed_ |= made.changed;
  return made;
}

void Segments::Check() const {
  if (settings_.check) settings_.check();
}

void Segments::Warn(std::string message) {
  // A few are enough to act on, and the search then stays short.
  constexpr size_t kMostWarnings = 100;
  if (warnings_.size() > kMostWarnings || std::ranges::count(warnings_, message) > 0) return;
  warnings_.push_back(warnings_.size() < kMostWarnings ? std::move(message)
                                                       : "further warnings are left out");
}

}  // namespace xiyi::formats
