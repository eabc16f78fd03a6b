#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "translation/markup/document.h"
#include "translation/markup/run.h"

// Makes passages of a run, each with the frame that its answer is put into.
namespace xiyi::markup {

// Turns into atoms what a model must not see: placeholders, URLs, text that looks like a prompt's
// tags, and pairs with no text in them. Leaves the run paired.
void FindAtoms(Run& run);

// Makes one atom of each pair, given by the indexes of their kOpen in order. Leaves the run paired.
void CollapsePairs(Run& run, const std::vector<size_t>& opens);

// What <sN> stands for. Tags are in the order of their starts, so descendants follow their tag.
struct Tag {
  bool atom = false;
  // A pair that reaches beyond its passage lacks one of these. An atom has only the first.
  std::string_view open;
  std::string close;
  uint32_t open_at = kNone;  // Where the source has them, if it does.
  uint32_t close_at = kNone;
  Traits traits = {};
  size_t end = 0;    // The index after its last descendant.
  text::Span words;  // In Passage::words.
};

struct LineBreak {
  std::string_view bytes;
  size_t words_before = 0;  // Bytes of Passage::words.
};

// A character of ASCII punctuation in a passage's source.
struct Sign {
  char32_t code = 0;
  bool before_digit = false;
  std::string_view escape;  // Its bytes, if they are an escape or a character reference.
};

// The separator between a passage and the next of its run.
enum class Joint : uint8_t {
  kFixed,
  kSpaces,   // Only spaces, which Chinese would not have.
  kNothing,  // No space, which English would need.
};

struct Frame {
  std::vector<Tag> tags = {};
  std::vector<LineBreak> breaks = {};
  std::vector<Sign> signs = {};  // Only its dollar signs, unless one is escaped.
  Place place = Place::kText;
  bool ascii = false;
  Joint joint = Joint::kFixed;
  size_t joint_offset = 0;  // Where in the source a space would go.
};

// Where a passage lies in its own text, which is the source or a field's.
struct Position {
  uint32_t begin = 0;
  uint32_t end = 0;
  uint32_t next = kNone;  // The beginning of that text's next passage.
  uint32_t field = kNone;
  bool touches_previous = false;

  text::Span span() const { return {begin, end}; }
};

// A document's passages and their frames.
class Outline {
 public:
  // The passages that follow are those of this field, whose bytes in the source are `span`.
  void BeginField(size_t field, text::Span span);
  void Add(Passage passage, Frame frame);
  // Of the latest passage.
  void SetJoint(Joint joint, size_t offset = 0);
  // Puts the passages of fields among the others, each before any passage that holds its field.
  void Sort();

  std::span<const Passage> passages() const { return passages_; }
  const Position& PositionOf(size_t passage) const { return frames_[passage].position; }
  Frame FrameOf(size_t passage) const;

 private:
  // Most frames have no tags, breaks or signs, and take only these 40 bytes.
  struct PackedFrame {
    std::unique_ptr<const Frame> lists;
    Position position;
    uint32_t joint_offset = 0;
    Place place = Place::kText;
    bool ascii = false;
    Joint joint = Joint::kFixed;
  };

  BudgetVector<Passage> passages_;
  std::deque<PackedFrame> frames_;
  uint32_t field_ = kNone;
  text::Span field_span_;
};

void AddPassages(std::string_view source, Run& run, const Document::Fits& fits, Outline& outline);

// Whether a sentence that ends so is followed by the next without a space.
bool EndsSpaceless(std::string_view words);

}  // namespace xiyi::markup
