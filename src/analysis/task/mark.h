#pragma once

#include <cstdint>

#include "base/text/unicode.h"

namespace xiyi::task {

// What a stretch of a description says. training/data/descriptions/README.md has examples.
enum class Role : uint8_t {
  kField,  // A label to extract.
  kClass,
  kFallback,   // The class for what fits no other.
  kMention,    // A label that was named before.
  kNote,       // What a label means.
  kTag,        // The name that results give to a label.
  kOwner,      // What the general words after it are of, as 发车 in 发车的时间.
  kHeading,    // What a question's classes are kinds or grades of.
  kDimension,  // One of several things that are each judged with the same classes.
  kRange,      // Numbers, each of which is a class.
  kClaim,      // That of a question of yes or no.
  kSentiment,  // A request that lists no classes.
  kEntities,   // The same for named entities.
  kMulti,      // Words that allow several classes at once.
  kOtherJob,   // A request for what no task does.
};

// The grammar and the tagger both read a description as marks, in the order of its text.
struct Mark {
  Role role;
  // Of a label. Its parent is the nearest label before it that is less deep.
  uint8_t depth = 0;
  // It belongs to the label after it instead: a child, a note or a tag.
  bool ahead = false;
  // A class or a range that begins another question.
  bool opens = false;
  text::Span span{};

  auto operator<=>(const Mark&) const = default;
};

}  // namespace xiyi::task
