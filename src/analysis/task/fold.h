#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace xiyi::task {

enum class Syntax {
  kProse,  // Has sentences, numbered items and bullets.
  kList,   // Full stops, numbers and dashes belong to the names.
  kName,   // So do brackets and quotation marks.
};

// What stands in a key for a whole bracket and for a whole quotation, so that no rule looks inside.
inline constexpr char kBracketMark = '(';
inline constexpr char kQuoteMark = '"';
// These follow a line break, which is supplied where an item begins in the middle of a line.
inline constexpr char kNumberMark = '\x01';
inline constexpr char kBulletMark = '\x02';

// A text in the one spelling that the rules know, with the way back to what was written.
struct Folded {
  // Lower case, half-width and simplified, with single spaces, none between Chinese and Latin
  // words, and '!' for every full stop.
  std::string key;
  // For the first byte of each character of the key, what it stands for; otherwise empty. A line
  // break stands for the indentation after it.
  std::vector<std::string_view> written;
};

// `text` must be valid UTF-8, and outlive the result. Throws Error for a bracket left open.
Folded Fold(std::string_view text, Syntax syntax);

}  // namespace xiyi::task
