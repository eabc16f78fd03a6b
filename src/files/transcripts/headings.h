#pragma once

#include <optional>
#include <span>

#include "files/transcripts/cursor.h"

namespace xiyi::transcripts {

enum class Layout {
  kName,           // 客户：…
  kBracketedName,  // 【客服】…
  kNameTime,       // 张三(10:02:11): …
  kTimeName,       // 10:02:11 张三: …
  kBracketedTime,  // [10:02] 张三：…
  // The words are on the lines below.
  kNameTimeAbove,
  kTimeNameAbove,
  kNameAboveTime,
};

// What has the form of the start of a turn. Whether it is one depends on the rest of the
// transcript.
struct Heading {
  Layout layout = Layout::kName;
  text::Span speaker{};
  text::Span time{};
  text::Span words{};  // Those on the same line.
  // Hardly anything but a tool writes such a line.
  bool certain = false;
  // Its colon may be that of a time or an address.
  bool doubtful = false;

  bool timed() const { return layout > Layout::kBracketedName; }
  bool above() const { return layout >= Layout::kNameTimeAbove; }
};

// The heading that the first of `lines` is or starts with.
std::optional<Heading> ReadHeading(std::string_view transcript, std::span<const Line> lines);

// The same, of the two layouts that have no time.
std::optional<Heading> ReadUntimedHeading(std::string_view transcript, text::Span line);

}  // namespace xiyi::transcripts
