#include "translation/formats/office/runs.h"

#include <algorithm>
#include <map>
#include <utility>

#include "base/error.h"
#include "translation/markup/characters.h"

namespace xiyi::formats::office {
namespace {

// For the whole, at index 0, and for the pair that each piece opens, at its index plus 1: words
// with the format that most of its own words have. That format needs no tag there.
std::vector<const Piece*> FindUsualFormats(const std::vector<Piece>& pieces) {
  struct Level {
    size_t index = 0;
    std::map<size_t, std::pair<const Piece*, size_t>> bytes{};  // By format.
    size_t most = 0;
  };
  std::vector<const Piece*> usual(pieces.size() + 1);
  std::vector<Level> levels(1);
  for (size_t i = 0; i < pieces.size(); ++i) {
    const Piece& piece = pieces[i];
    if (piece.kind == Kind::kOpen) {
      levels.push_back({i + 1});
    } else if (piece.kind == Kind::kClose) {
      const Piece* inner = usual[levels.back().index];
      levels.pop_back();
      // A model may put words where the source had none.
      if (usual[levels.back().index] == nullptr) usual[levels.back().index] = inner;
    } else if (piece.kind == Kind::kCharacter) {
      Level& level = levels.back();
      auto& [first, bytes] = level.bytes.try_emplace(piece.format, &piece, 1).first->second;
      bytes += text::Trim(piece.text).size();
      if (bytes <= level.most) continue;
      level.most = bytes;
      usual[level.index] = first;
    }
  }
  return usual;
}

// A tag's text is the index of its piece. That of a change of format is its first words'.
class RichTextBuilder {
 public:
  RichTextBuilder(const std::vector<Piece>& pieces, const std::vector<const Piece*>& usual)
      : pieces_(pieces) {
    std::vector<const Piece*> formats = {usual[0]};
    for (size_t i = 0; i < pieces.size(); ++i) {
      const Piece& piece = pieces[i];
      if (piece.kind == Kind::kCharacter) {
        AddWords(i, *formats.back());
      } else if (piece.kind == Kind::kAtom && !piece.boundary) {
        waiting_.push_back(Tag(Kind::kAtom, i));
      } else {
        EndFormat();
        if (piece.boundary) AddText({&markup::kMaskedBlock, 1}, text);
        text.push_back(Tag(piece.kind, i));
        if (piece.boundary) AddText({&markup::kMaskedBlock, 1}, text);
        if (piece.kind == Kind::kOpen) formats.push_back(usual[i + 1]);
        if (piece.kind == Kind::kClose) formats.pop_back();
      }
    }
    EndFormat();
  }

  RichText text;

 private:
  Inline Tag(Kind kind, size_t index) const {
    return {kind, std::to_string(index), pieces_[index].traits};
  }

  static void AddText(std::string_view words, RichText& to) {
    if (!words.empty()) to.push_back({Kind::kCharacter, std::string(words)});
  }

  void AddWords(size_t index, const Piece& usual) {
    const Piece& piece = pieces_[index];
    std::string_view words = piece.text;
    std::string_view trailing;
    // A space that looks the same in either format stays outside tags.
    if (!piece.shows_spaces && !usual.shows_spaces) {
      const size_t first = std::min(words.find_first_not_of(' '), words.size());
      AddText(words.substr(0, first), waiting_);
      words.remove_prefix(first);
      trailing = words.substr(words.find_last_not_of(' ') + 1);
      words.remove_suffix(trailing.size());
    }
    if (words.empty()) return;
    if (open_ && pieces_[*open_].format == piece.format) {
      AddWaiting();
    } else {
      EndFormat();
      if (piece.format != usual.format) {
        open_ = index;
        text.push_back(Tag(Kind::kOpen, index));
      }
    }
    AddText(words, text);
    AddText(trailing, waiting_);
  }

  void AddWaiting() {
    text.insert(text.end(), waiting_.begin(), waiting_.end());
    waiting_.clear();
  }

  void EndFormat() {
    if (open_) text.push_back(Tag(Kind::kClose, *open_));
    open_.reset();
    AddWaiting();
  }

  const std::vector<Piece>& pieces_;
  std::optional<size_t> open_;
  // Spaces and atoms, which are inside the open format only if more of its words follow.
  RichText waiting_;
};

void CheckParagraphSize(size_t bytes) {
  if (bytes <= kMaxParagraphBytes) return;
  Fail(ErrorCode::kLimitExceeded, "a paragraph or string has more than {} MiB of text",
       kMaxParagraphBytes >> 20);
}

}  // namespace

std::optional<std::vector<Piece>> TranslateRuns(const std::vector<Piece>& pieces,
                                                Segments& segments, const Origin& origin) {
  const size_t size = WordsOf(pieces).size();
  if (size == 0) return std::nullopt;
  CheckParagraphSize(size);
  const std::vector<const Piece*> usual = FindUsualFormats(pieces);
  Translated<RichText> made = segments.Translate(RichTextBuilder(pieces, usual).text, origin);
  if (!made.changed) return std::nullopt;

  std::vector<Piece> out;
  std::vector<const Piece*> formats = {usual[0]};
  size_t copied = 0;
  for (Inline& one : made.text) {
    if (one.kind == Kind::kCharacter) {
      std::erase(one.text, markup::kMaskedBlock);
      if (one.text.empty()) continue;
      const Element* run = formats.back()->run;
      // Each new run repeats its properties.
      const Element* properties = run != nullptr ? run->First("rPr") : nullptr;
      if (properties != nullptr) copied += run->open.size() + properties->span().size();
      if (copied > 2 * kMaxFragmentBytes) FailFragmentTooLarge();
      out.push_back({.kind = Kind::kCharacter, .text = std::move(one.text), .run = run});
      continue;
    }
    const size_t index = std::stoul(one.text);
    const Piece& piece = pieces[index];
    if (piece.kind != Kind::kCharacter) out.push_back(piece);
    if (one.kind == Kind::kClose) formats.pop_back();
    if (one.kind != Kind::kOpen) continue;
    const Piece* inner = piece.kind == Kind::kCharacter ? &piece : usual[index + 1];
    formats.push_back(inner != nullptr ? inner : formats.back());
  }
  return out;
}

std::string WordsOf(const std::vector<Piece>& pieces) {
  std::string words;
  for (const Piece& piece : pieces) {
    if (piece.kind == Kind::kCharacter) words += piece.text;
  }
  return words;
}

std::optional<std::string> TranslatePlain(std::string_view text, Segments& segments,
                                          const Origin& origin) {
  if (IsCode(text)) return std::nullopt;
  CheckParagraphSize(text.size());
  Translated<std::string> made = segments.Translate(text, Markup::kText, origin);
  return made.changed ? std::optional(std::move(made.text)) : std::nullopt;
}

bool IsCode(std::string_view text) {
  text = text::Trim(text);
  bool letters = false;
  bool one_ascii_word = true;
  for (size_t at = 0; at < text.size();) {
    const text::Character character = text::Decode(text, at);
    letters |= markup::IsLetter(character.code);
    one_ascii_word &= character.code > ' ' && character.code < 0x7F;
    at += character.size;
  }
  if (!letters || text.substr(1).starts_with(":\\")) return true;
  if (!one_ascii_word) return false;
  // Such as report.pdf, but not the abbreviation a.m.
  const size_t dot = text.rfind('.');
  return text.find_first_of("0123456789_\\") != text.npos || text.starts_with('#') ||
         (dot != text.npos && dot > 1 && dot + 2 < text.size() &&
          markup::IsLowerCase(static_cast<unsigned char>(text.back()))) ||
         text == "TRUE" || text == "FALSE";
}

}  // namespace xiyi::formats::office
