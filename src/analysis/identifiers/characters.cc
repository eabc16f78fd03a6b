#include "analysis/identifiers/characters.h"

namespace xiyi::analysis::identifiers {

char32_t HalfWidth(char32_t c) {
  if (c > 0x3000) return c >= 0xFF01 && c <= 0xFF5E ? c - 0xFEE0 : c;
  if (c == 0xA0 || c == 0x3000 || c == 0x202F || (c >= 0x2002 && c <= 0x200B)) return ' ';
  return (c >= 0x2010 && c <= 0x2015) || c == 0x2212 ? '-' : c;
}

char SpokenDigit(char32_t c) {
  switch (c) {
      // clang-format off
    case U'零': case U'〇': case U'洞': return '0';
    case U'一': case U'幺': case U'么': case U'壹': return '1';
    case U'二': case U'两': case U'兩': case U'贰': return '2';
    case U'三': case U'叁': return '3';
    case U'四': case U'肆': return '4';
    case U'五': case U'伍': return '5';
    case U'六': case U'陆': return '6';
    case U'七': case U'拐': case U'柒': return '7';
    case U'八': case U'捌': return '8';
    case U'九': case U'玖': return '9';
    default: return 0;
      // clang-format on
  }
}

Characters::Characters(std::string_view text) : codes_(text.size(), 0), offsets_(text.size() + 1) {
  size_t count = 0;
  for (size_t at = 0; at < text.size(); ++count) {
    offsets_[count] = at;
    if (static_cast<unsigned char>(text[at]) < 0x80) {
      codes_[count] = static_cast<unsigned char>(text[at++]);
    } else {
      const text::Character character = text::Decode(text, at);
      codes_[count] = HalfWidth(character.code);
      at += character.size;
    }
  }
  offsets_[count] = text.size();
  codes_.resize(count);
}

bool Characters::Has(size_t at, std::u32string_view word) const {
  return std::ranges::all_of(word, [&](char32_t c) { return Lower((*this)[at++]) == c; });
}

size_t Characters::StartsWith(size_t at, Words words) const {
  for (const auto word : words) {
    if (Has(at, word)) return word.size();
  }
  return 0;
}

size_t Characters::EndsWith(size_t end, Words words) const {
  for (const auto word : words) {
    if (Has(end - word.size(), word)) return word.size();
  }
  return 0;
}

bool Characters::Follows(size_t at, Words words) const {
  constexpr size_t kReach = 12;
  for (size_t end = at; end > 0 && at - end <= kReach && !IsDigit((*this)[end - 1]); --end) {
    if (EndsWith(end, words) > 0) return true;
  }
  return false;
}

bool IsCalledSerial(const Characters& text, size_t at) {
  for (int skipped = 0; skipped < 5 && Among(text[at - 1], U" :#.是为為号號码碼"); ++skipped) --at;
  if (text.EndsWith(at, {U"证编", U"證編", U"卡编"}) > 0) return false;
  if (text.EndsWith(at, {U"订单", U"訂單", U"运单", U"運單", U"流水", U"序列", U"qq", U"order",
                         U"order no", U"order number", U"order id", U"tracking number"}) > 0) {
    return true;
  }
  return Among(text[at], U"号號码碼") &&
         text.EndsWith(at, {U"单", U"單", U"编", U"編", U"工", U"学", U"學", U"货", U"验证",
                            U"驗證", U"取件", U"发票", U"快递", U"交易", U"条形"}) > 0;
}

bool IsUnit(const Characters& text, size_t at) {
  return Among(text[at], U"元块塊万萬亿億件个個台份次人名米克斤吨年月日天点點岁栋楼室%") &&
         text.StartsWith(at, {U"人工", U"名字", U"个人", U"日常", U"天天", U"点击"}) == 0;
}

}  // namespace xiyi::analysis::identifiers
