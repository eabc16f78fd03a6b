#include "analysis/quantities/cursor.h"

#include <algorithm>

namespace xiyi::analysis::quantities {
namespace {

// Pairs of a variant and the character that the grammars have for it.
constexpr std::u16string_view kVariants =
    u"兩两倆俩貳贰參叁叄叁陸陆萬万億亿點点負负幾几餘余塊块錢钱圓圆幣币歐欧鎊镑韓韩臺台盧卢銖铢"
    u"號号週周禮礼個个後后內内這这聽听時时鐘钟晝昼間间節节農农曆历歷历陰阴陽阳舊旧閏闰臘腊國国"
    u"慶庆聖圣誕诞親亲婦妇勞劳動动兒儿師师樹树軍军黨党雙双復复驚惊蟄蛰穀谷滿满種种處处來来過过"
    u"現现當当頭头張张條条隻只輛辆雙双噸吨歲岁層层樓楼線线買买單单發发經经訂订會会將将從从為为"
    u"門门場场頁页們们開开氣气龍龙竈灶費费價价約约裡里麼么○〇◯〇￥¥￡£￦₩—-–-−-〜~’'　 \u00a0 \t ";

constexpr auto kMayBeVariant = [] {
  std::array<bool, 8192> table{};
  for (size_t i = 0; i < kVariants.size(); i += 2) table[kVariants[i] % table.size()] = true;
  return table;
}();

char16_t Fold(char32_t code) {
  if (code > 0xFFFF || code == 0) return text::kReplacementCharacter;
  if (code >= 0xFF01 && code <= 0xFF5E) code -= 0xFEE0;
  if (code >= 'A' && code <= 'Z') code += 'a' - 'A';
  if (kMayBeVariant[code % kMayBeVariant.size()]) {
    for (size_t i = 0; i < kVariants.size(); i += 2) {
      if (kVariants[i] == static_cast<char16_t>(code)) return kVariants[i + 1];
    }
  }
  return static_cast<char16_t>(code);
}

// The word at the start of a list.
std::u16string_view FirstWord(const char16_t* list) {
  size_t size = 0;
  while (list[size] != 0 && list[size] != '|' && list[size] != ';') ++size;
  return {list, size};
}

}  // namespace

FoldedText::FoldedText(std::string_view text) {
  characters_.reserve(text.size());
  offsets_.reserve(text.size() + 1);
  for (size_t offset = 0; offset < text.size();) {
    const text::Character character = text::Decode(text, offset);
    characters_.push_back(Fold(character.code));
    has_han_ |= IsHan(characters_.back());
    offsets_.push_back(offset);
    offset += character.size;
  }
  offsets_.push_back(text.size());
}

int Cursor::Match(const char16_t* list) {
  const Cursor start = AfterBlanks();
  const char16_t first = start.Peek();
  if (first == 0 || (IsLetter(first) && IsLetter(start.Peek(-1)))) return -1;
  const std::u16string_view rest = text_.substr(start.position_);
  int found = -1;
  size_t longest = 0;
  for (int group = 0;; ++list) {
    const std::u16string_view word = FirstWord(list);
    if (*list == first && word.size() > longest && rest.starts_with(word) &&
        !(IsLetter(word.back()) && IsLetter(start.Peek(std::ssize(word))))) {
      longest = word.size();
      found = group;
    }
    list += word.size();
    if (*list == 0) break;
    if (*list == ';') ++group;
  }
  if (found >= 0) position_ = start.position_ + longest;
  return found;
}

bool Cursor::Follows(Words words) const {
  std::u16string_view before = text_.substr(0, std::min(position_, text_.size()));
  if (before.ends_with(' ')) before.remove_suffix(1);
  for (const char16_t* list = words.list();; ++list) {
    const std::u16string_view word = FirstWord(list);
    if (before.ends_with(word)) {
      const size_t at = before.size() - word.size();
      if (at == 0 || !IsLetter(word[0]) || !IsLetter(before[at - 1])) return true;
    }
    list += word.size();
    if (*list == 0) return false;
  }
}

bool Cursor::Splits(Words words) const {
  if (!IsHan(Peek(-1))) return false;
  Cursor before = *this;
  --before.position_;
  return before.Sees(words);
}

}  // namespace xiyi::analysis::quantities
