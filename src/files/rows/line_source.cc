#include "files/rows/line_source.h"

#include <algorithm>

#include "files/rows/messages.h"
#include "files/rows/names.h"

namespace xiyi::rows {
namespace {

bool HasOddQuotes(std::string_view text) { return std::ranges::count(text, '"') % 2 == 1; }

}  // namespace

bool Line::IsBlank() const { return !facts.too_long && rows::IsBlank(text); }

bool LineSource::Next(Line& line) {
  if (cursor_ < kept_.size()) {
    line.facts = kept_.ReadValue<Line::Facts>(cursor_);
    cursor_ += sizeof line.facts;
    line.text.resize(kept_.ReadValue<size_t>(cursor_));
    cursor_ += sizeof(size_t);
    kept_.Read(cursor_, line.text.size(), line.text.data());
    cursor_ += line.text.size();
    return true;
  }
  if (!ReadNew(line)) return false;
  if (mark_) {
    kept_.AppendValue(line.facts);
    kept_.AppendValue(line.text.size());
    kept_.Append(line.text);
  } else {
    kept_.Clear();
  }
  cursor_ = kept_.size();
  return true;
}

bool LineSource::NextNotBlank(Line& line) {
  while (Next(line)) {
    if (!line.IsBlank()) return true;
  }
  return false;
}

std::optional<char> LineSource::PeekByte(size_t offset) {
  while (offset >= unused_.size()) {
    const std::string_view more = text_.Read();
    if (more.empty()) return std::nullopt;
    unused_ = peeked_ += more;
  }
  return unused_[offset];
}

std::string_view LineSource::TakeBytes() {
  Fill();
  return std::exchange(unused_, {});
}

bool LineSource::ReadNew(Line& line) {
  if (last_break_ == "\r" && Fill() && unused_.front() == '\n') {
    unused_.remove_prefix(1);
    last_break_ = "\r\n";
  }
  if (!Fill()) return false;
  line.facts = {.number = ++lines_read_, .break_before = last_break_};
  line.text.clear();
  while (Fill()) {
    const auto end =
        std::ranges::find_if(unused_, [](char byte) { return byte == '\n' || byte == '\r'; });
    Append({unused_.begin(), end}, line);
    unused_ = {end, unused_.end()};
    if (unused_.empty()) continue;
    last_break_ = unused_.front() == '\r' ? "\r" : "\n";
    unused_.remove_prefix(1);
    break;
  }
  return true;
}

bool LineSource::Fill() {
  if (unused_.empty()) unused_ = text_.Read();
  return !unused_.empty();
}

void LineSource::Append(std::string_view piece, Line& line) const {
  Line::Facts& facts = line.facts;
  facts.size += piece.size();
  if (facts.size <= max_line_bytes_) {
    line.text += piece;
    return;
  }
  if (!std::exchange(facts.too_long, true)) {
    facts.odd_quotes = HasOddQuotes(line.text);
    CutToExcerpt(line.text, piece);
  }
  facts.odd_quotes = facts.odd_quotes != HasOddQuotes(piece);
}

}  // namespace xiyi::rows
