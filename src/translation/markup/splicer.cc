#include "translation/markup/splicer.h"

#include <algorithm>

namespace xiyi::markup {

void Splicer::Replace(text::Span span, std::string_view bytes) {
  if (!span.empty()) {
    replacements_.erase(replacements_.upper_bound({span.begin, span.begin}),
                        replacements_.lower_bound({span.end, span.end}));
  }
  replacements_[{span.begin, span.end}] += bytes;
}

std::string Splicer::Copy(text::Span span) const {
  std::string copy;
  size_t copied = span.begin;
  for (auto at = replacements_.upper_bound({span.begin, span.begin});
       at != replacements_.end() && at->first.first < span.end; ++at) {
    const auto [begin, end] = at->first;
    if (begin < copied || end > span.end) continue;
    copy.append(source_, copied, begin - copied).append(at->second);
    copied = end;
  }
  return copy.append(source_, copied, span.end - copied);
}

void Splicer::GiveOut(size_t limit, std::string& out) {
  auto at = replacements_.begin();
  for (; at != replacements_.end() && at->first.second <= limit; at = replacements_.erase(at)) {
    const auto [begin, end] = at->first;
    if (begin < given_) continue;
    out.append(source_, given_, begin - given_).append(at->second);
    given_ = end;
  }
  if (at != replacements_.end()) limit = std::min(limit, at->first.first);
  if (limit <= given_) return;
  out.append(source_, given_, limit - given_);
  given_ = limit;
}

}  // namespace xiyi::markup
