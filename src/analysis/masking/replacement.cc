#include "analysis/masking/replacement.h"

#include <algorithm>
#include <array>
#include <map>
#include <set>
#include <tuple>

#include "analysis/masking/characters.h"
#include "base/format.h"

namespace xiyi::masking {
namespace {

// By MaskKind.
constexpr std::array<std::string_view, 11> kTags = {"姓名",     "地址",     "手机号", "电话",
                                                    "身份证号", "银行卡号", "邮箱",   "网址",
                                                    "车牌号",   "信用代码", "号码"};

std::string_view TagOf(MaskKind kind) { return kTags.at(static_cast<size_t>(kind)); }

// Numbers each kind's values in order, passing over the pseudonyms that the text has already.
class Pseudonyms {
 public:
  explicit Pseudonyms(std::string_view source) {
    constexpr size_t kMostDigits = 8;
    for (const std::string_view tag : kTags) {
      for (size_t at = source.find(tag); at != std::string_view::npos;
           at = source.find(tag, at + 1)) {
        const std::string_view after = source.substr(at + tag.size(), kMostDigits);
        const std::string_view digits = after.substr(0, after.find_first_not_of("0123456789"));
        taken_.insert(source.substr(at, tag.size() + digits.size()));
      }
    }
  }

  const std::string& Of(const Finding& finding) {
    std::string& pseudonym = by_value_[finding.key];
    while (pseudonym.empty() || taken_.contains(pseudonym)) {
      pseudonym = Formatted("{}{}", TagOf(finding.kind), ++counts_[finding.kind]);
    }
    return pseudonym;
  }

 private:
  std::set<std::string_view> taken_;
  std::map<std::u32string, std::string> by_value_;
  std::map<MaskKind, size_t> counts_;
};

// Which of a value's letters and digits the partial style hides.
Place HiddenPart(const Characters& value, const Finding& finding) {
  const std::u32string key = value.KeyOf({0, value.size()});
  const size_t size = key.size();
  if (!finding.whole) return {0, size};
  switch (finding.kind) {
    case MaskKind::kName:
      return {size > 1 ? 1U : 0U, size};
    case MaskKind::kAddress: {
      const size_t region = std::u32string_view(key).substr(0, size / 2).find_first_of(U"省市");
      return {region == std::u32string_view::npos ? 0 : region + 1, size};
    }
    case MaskKind::kEmail: {
      const size_t at = std::min(value.In({0, value.size()}).find('@'), value.size());
      const size_t local = value.KeyOf({0, at}).size();
      return {local > 2 ? 1U : 0U, local};
    }
    case MaskKind::kUrl:
      return {0, size};
    case MaskKind::kPlate:
      return {size > 4 ? 2U : 0U, size};
    default:
      // A mobile's length. Less is kept of a shorter number, so that four digits are always hidden.
      constexpr size_t kLong = 11;
      constexpr size_t kShort = 7;
      return size >= kLong ? Place{3, size - 4} : Place{0, size >= kShort ? size - 2 : size};
  }
}

std::string InPart(std::string_view words, const Finding& finding) {
  const Characters value(words);
  const Place hidden = HiddenPart(value, finding);
  std::string made;
  for (size_t at = 0, index = 0; at < value.size(); ++at) {
    const bool counts = IsWordCharacter(value[at]);
    // A nickname may be in symbols.
    const bool hides = counts ? index >= hidden.begin && index < hidden.end
                              : finding.kind == MaskKind::kName && !IsAmong(value[at], U" ·.-");
    made += hides ? "*" : value.BytesOf({at, at + 1}).In(words);
    index += counts ? 1 : 0;
  }
  return made;
}

}  // namespace

Masked Replace(std::string_view source, std::span<const Finding> findings, MaskStyle style) {
  Pseudonyms pseudonyms(style == MaskStyle::kPseudonym ? source : "");
  Masked masked;
  masked.spans.reserve(findings.size());
  size_t characters = 0;
  const auto append = [&](std::string_view words) {
    masked.text += words;
    characters += text::CountCodePoints(words);
  };
  size_t done = 0;
  for (const Finding& finding : findings) {
    append(source.substr(done, finding.span.begin - done));
    MaskedSpan span{
        .kind = finding.kind, .start_pos = masked.text.size(), .start_char = characters};
    if (style == MaskStyle::kPartial) {
      append(InPart(finding.span.In(source), finding));
    } else {
      append(Formatted("[{}]", style == MaskStyle::kType
                                   ? TagOf(finding.kind)
                                   : std::string_view(pseudonyms.Of(finding))));
    }
    span.end_pos = masked.text.size();
    span.end_char = characters;
    masked.spans.push_back(span);
    done = finding.span.end;
  }
  append(source.substr(done));
  return masked;
}

std::vector<ExtractionResult> Restore(std::vector<ExtractionResult> results,
                                      std::string_view source, std::span<const Finding> findings,
                                      const Masked& masked) {
  const auto offset_of = [&](size_t at, bool is_end) {
    const auto after = std::ranges::lower_bound(masked.spans, at, {}, &MaskedSpan::start_pos);
    if (after == masked.spans.begin()) return at;
    const size_t index = after - masked.spans.begin() - 1;
    const size_t end = masked.spans[index].end_pos;
    const text::Span original = findings[index].span;
    return at >= end ? original.end + (at - end) : is_end ? original.end : original.begin;
  };
  std::vector<size_t> starts;  // Of each code point.
  for (size_t at = 0; at < source.size(); at += text::Decode(source, at).size) starts.push_back(at);

  std::vector<ExtractionResult> restored;
  std::vector<int> moved;  // Each result's index in `restored`, or none if it is left out.
  moved.reserve(results.size());
  std::set<std::tuple<int, text::Span, std::string>> seen;
  for (ExtractionResult& result : results) {
    const text::Span span{offset_of(result.start_pos, false), offset_of(result.end_pos, true)};
    const bool top = result.parent == ExtractionResult::kNoParent;
    if (!top) result.parent = moved[result.parent];
    const bool orphan = !top && result.parent == ExtractionResult::kNoParent;
    const bool kept = !orphan && seen.emplace(result.parent, span, result.type).second;
    moved.push_back(kept ? static_cast<int>(restored.size()) : ExtractionResult::kNoParent);
    if (!kept) continue;
    // A class has no copy of the text.
    if (!result.text.empty()) result.text = span.In(source);
    result.start_pos = span.begin;
    result.end_pos = span.end;
    result.start_char = std::ranges::lower_bound(starts, span.begin) - starts.begin();
    result.end_char = std::ranges::lower_bound(starts, span.end) - starts.begin();
    restored.push_back(std::move(result));
  }
  return restored;
}

}  // namespace xiyi::masking
