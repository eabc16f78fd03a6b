#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "translation/markup/document.h"
#include "translation/markup/run.h"

// What a format's reader hands its texts to.
//
// A reader is one function from a file to its translation. It is run once to find the passages,
// which then come back unchanged, and again when the model has answered them. So it keeps nothing
// between runs, and what it hands over should not depend on what comes back.
namespace xiyi::formats {

using markup::Kind;

// Words, or a tag whose bytes mean something only to the reader.
struct Inline {
  Kind kind = Kind::kCharacter;  // Stands for any number of characters.
  std::string text;              // Words are decoded.
  markup::Traits traits = {};
};

// A line end among the words ends a passage, and stays. A kBreak reads as a space, and comes back
// between words and about as far along as it was.
using RichText = std::vector<Inline>;

// Where a segment is from.
struct Origin {
  size_t offset = 0;           // In the file's text. Notes name its line.
  std::string_view place{};    // For notes, where lines mean nothing.
  std::string_view context{};  // Shown to the model, and tells equal words of unlike sense apart.
};

template <typename Text>
struct Translated {
  Text text;
  bool changed = false;  // If not, a reader copies the source's own bytes.
  bool complete = true;  // If not, a catalogue must not show it as finished.
};

// The model's answers, as far as there are any.
class Answers {
 public:
  struct Answer {
    std::string_view text;  // Valid until the next Find.
    bool complete = true;
  };

  virtual ~Answers() = default;

  virtual std::optional<Answer> Find(const markup::Passage& passage, const Origin& origin) = 0;
  // What became of the answer that was found last.
  virtual void Used(const markup::Rendering& /*rendering*/, const Origin& /*origin*/) {}
};

struct Settings {
  markup::Document::Fits fits;
  markup::Document::Check check{};
  std::string name{};  // The file's, for messages.
  // Tags of BCP 47, such as "zh-Hant" or "pt-BR". The source's is empty unless it was given.
  std::string source{};
  std::string target{};
  bool bilingual = false;
  const markup::Site* site = nullptr;
};

class Segments {
 public:
  // Borrows both.
  Segments(const Settings& settings, Answers& answers) : settings_(settings), answers_(answers) {}

  const Settings& settings() const { return settings_; }

  // The translation is in the same markup. Its passages' offsets count from the origin's.
  Translated<std::string> Translate(std::string_view text, Markup markup, const Origin& origin);
  // Each tag comes back once and within its own pair, whatever the model did. URLs and the usual
  // placeholders among the words are kept from the model, and come back among the words.
  Translated<RichText> Translate(const RichText& text, const Origin& origin);

  // Throws if the call has been cancelled or is late. Translate calls it too.
  void Check() const;

  // Tells the user of something about the whole file, once however often it is called.
  void Warn(std::string message);
  const std::vector<std::string>& warnings() const { return warnings_; }

  // Whether any segment so far has changed.
  bool changed() const { return changed_; }
  // Whether an answer is still missing. The run's result is then discarded, so a reader may skip
  // costly writing.
  bool discarded() const { return discarded_; }

 private:
  Translated<std::string> Write(const markup::Document& document, std::string_view source,
                                Origin origin, bool with_offsets);

  const Settings& settings_;
  Answers& answers_;
  std::vector<std::string> warnings_;
  bool changed_ = false;
  bool discarded_ = false;
};

}  // namespace xiyi::formats
