#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "files/transcripts/cue_tags.h"
#include "translation/formats/subtitles/escapes.h"

// Finds what is to be translated in a cue.
namespace xiyi::formats::subtitles {

using transcripts::CuePiece;

// A tag, a code or a line end among words.
struct Mark {
  CuePiece::Kind kind;
  std::string_view bytes;
  size_t at;  // In the words.

  bool IsTag() const { return kind != CuePiece::kBreak && kind != CuePiece::kHardSpace; }
  bool IsLineEnd() const { return kind == CuePiece::kBreak && bytes[0] != '\\' && bytes[0] != '<'; }
};

struct MarkedWords {
  std::string words;  // One line, decoded.
  std::vector<Mark> marks;
};

// What one speaker says in one cue, or one description of a sound. The dash before it and the tags
// around it are outside it, and so stay where they are.
struct Part : MarkedWords {
  text::Span span;
  std::string speaker;  // Its voice and its colour.
  // Its tags are pairs around whole words, which the model may move with those words. Any others
  // keep their order, and are placed by proportion.
  bool paired = true;
  bool begins = false;      // It cannot continue a sentence.
  bool alone = false;       // Nor can its own sentence be continued.
  bool dashed = false;      // It is a line of dialogue.
  bool automatic = false;   // Its words have times of their own, or its line rolls.
  bool spaceless = false;   // It has Chinese or Japanese.
  bool references = false;  // It has a character reference.
};

// From 1. A CR by itself ends a line too.
size_t LineNumberAt(std::string_view file, size_t offset);

// Throws Error(kLimitExceeded) for the cue whose text begins there.
[[noreturn]] void FailTooLong(std::string_view file, size_t offset);

// Lines of text that follow each other in a cue.
class CueText {
 public:
  static constexpr size_t kMostLines = 1000;
  static constexpr size_t kMostItems = 65536;  // Characters and tags.

  // Borrows `file`. Calls FailTooLong beyond kMostItems.
  CueText(std::string_view file, CueFormat format, std::span<const text::Span> lines);

  // The words of each line that has any, with each speaker on a line of their own.
  std::vector<std::string_view> LineWords() const;
  // With `rolling`, no part has more than one line.
  std::vector<Part> Parts(bool rolling) const;
  // What adds its words without their tags to the end of a cue.
  std::string SecondLanguage(std::string_view line_end) const;

  bool has_ruby() const { return has_ruby_; }

 private:
  static constexpr uint32_t kUnpaired = UINT32_MAX;

  // A character or a tag.
  struct Item {
    text::Span span;
    CuePiece::Kind kind = CuePiece::kWords;
    char32_t code = 0;  // A ruby's reading has none.
    uint32_t partner = kUnpaired;
    bool voice = false;

    bool IsVisible() const;
  };

  // One speaker's words on one line. Its spans are of items.
  struct Phrase {
    text::Span all;
    text::Span body;
    std::string words;
    std::string voice;
    std::string colour;
    bool detached = false;  // More than one line break is between it and the last phrase.
    bool dashed = false;
    bool sung = false;
    bool restyled = false;  // It sets its own style, font or size.
    bool spaceless = false;
  };

  void AddWords(text::Span span, bool reading);
  void Add(const Item& item);
  std::string_view BytesOf(size_t item) const { return items_[item].span.In(file_); }
  char32_t CodeAt(size_t item) const { return item < items_.size() ? items_[item].code : 0; }
  void FindPhrases();
  bool AddPhrase(text::Span all, bool detached);
  MarkedWords Read(text::Span body) const;
  text::Span WithOwnPairs(text::Span body) const;
  bool HasMovablePairs(text::Span body) const;
  Part MakePart(std::span<const Phrase> phrases) const;

  std::string_view file_;
  CueFormat format_;
  std::vector<Item> items_;
  std::vector<Phrase> phrases_;
  std::string_view voice_;  // The last voice tag's name, while phrases are found.
  bool has_ruby_ = false;
  bool has_references_ = false;
  bool ends_in_drawing_ = false;
};

}  // namespace xiyi::formats::subtitles
