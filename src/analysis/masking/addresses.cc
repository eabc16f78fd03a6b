#include "analysis/masking/addresses.h"

#include <algorithm>
#include <optional>

#include "analysis/masking/accounts.h"

namespace xiyi::masking {
namespace {

// The words that end a part. The first two lists follow a name, and the others a number.
constexpr std::u32string_view kRegionWords[] = {U"省", U"市", U"区", U"區", U"县", U"縣",
                                                U"镇", U"鎮", U"乡", U"鄉", U"旗", U"街道"};
constexpr std::u32string_view kStreetWords[] = {
    U"路",   U"街",   U"大道", U"巷",     U"胡同", U"村",   U"屯",   U"庄",
    U"小区", U"社区", U"园区", U"园",     U"園",   U"苑",   U"大厦", U"大廈",
    U"大楼", U"广场", U"公寓", U"家属院", U"宿舍", U"别墅", U"华庭", U"华府"};
constexpr std::u32string_view kBuildingUnits[] = {U"栋", U"棟",   U"幢",   U"单元", U"單元",
                                                  U"室", U"号楼", U"號樓", U"号院", U"弄"};
// These also count other things.
constexpr std::u32string_view kOtherUnits[] = {U"号", U"號", U"座", U"楼", U"樓", U"层",
                                               U"層", U"组", U"队", U"期", U"区", U"段",
                                               U"排", U"门", U"房", U"巷"};
constexpr std::u32string_view kAddressCues[] = {U"地址", U"住址", U"住在", U"家住",
                                                U"现住", U"寄到", U"寄往", U"寄至",
                                                U"送到", U"送至", U"搬到"};
// No part's name runs over one of these.
constexpr std::u32string_view kFunctionWords =
    U"在到的了是请我你您他她把给寄送住址于往去从为吗呢改至想要这那有说帮就也但没不与及或和";
constexpr size_t kLongestPartName = 8;

struct AddressPart {
  enum class Kind { kRegion, kStreet, kBuildingUnit, kOtherUnit };

  bool numbered() const { return kind >= Kind::kBuildingUnit; }

  Kind kind;
  Place place;  // Its last word, with any number but without a name.
};
using PartKind = AddressPart::Kind;

struct PartRun {
  Place place;
  size_t first_word = 0;  // Where the first part's name ends. Where it begins is a guess.
  size_t regions = 0;
  size_t streets = 0;
  size_t numbers = 0;
  size_t building_units = 0;
  bool has_street_number = false;

  bool IsAnAddress() const {
    return has_street_number || (building_units > 0 && numbers + regions + streets > 1) ||
           (regions > 1 && streets > 0);
  }
};

bool IsNumeral(char32_t code) {
  return IsDigit(code) || IsAmong(code, U"零一二三四五六七八九十百");
}

// 12, 3-5, B, A2 or 十二, and then a unit.
std::optional<AddressPart> NumberedPartAt(const Characters& text, size_t at) {
  constexpr size_t kLongestNumber = 7;
  if (IsNumeral(text[at - 1]) || IsLatin(text[at - 1]) || text[at - 1] == U'月')
    return std::nullopt;
  size_t end = at + (IsLatin(text[at]) ? 1 : 0);
  while (end < at + kLongestNumber &&
         (IsNumeral(text[end]) || (end > at && text[end] == '-' && IsDigit(text[end + 1])))) {
    ++end;
  }
  if (end == at) return std::nullopt;
  if (IsDigit(text[end - 1]) && (IsLatin(text[end]) || text[end] == ' ')) ++end;
  if (const size_t unit = text.Starting(end, kBuildingUnits); unit > 0) {
    // 一栋 is mostly "a building".
    const bool article = end == at + 1 && text[at] == U'一';
    return AddressPart{article ? PartKind::kOtherUnit : PartKind::kBuildingUnit, {at, end + unit}};
  }
  const size_t unit = text.Starting(end, kOtherUnits);
  if (unit == 0 || text[end + unit] == U'线') return std::nullopt;
  return AddressPart{PartKind::kOtherUnit, {at, end + unit}};
}

std::optional<AddressPart> PartAt(const Characters& text, size_t at) {
  if (const auto numbered = NumberedPartAt(text, at)) return numbered;
  const size_t region = text.Starting(at, kRegionWords);
  const size_t street = text.Starting(at, kStreetWords);
  if (region + street == 0 || !IsWordCharacter(text[at - 1])) return std::nullopt;
  return AddressPart{region > street ? PartKind::kRegion : PartKind::kStreet,
                     {at, at + std::max(region, street)}};
}

bool InPartName(const Characters& text, size_t at) {
  // 和 is a conjunction, and also in very many names.
  const bool named = text[at] == U'和' && (text[at + 1] == U'平' || PartAt(text, at + 1));
  return IsWordCharacter(text[at]) && (named || !IsAmong(text[at], kFunctionWords));
}

bool Continues(const Characters& text, const PartRun& run, const AddressPart& part) {
  const Place gap{run.place.end, part.place.begin};
  // A number in words is too often something else.
  const bool loose = !part.numbered() || IsAlphanumeric(text[part.place.begin]);
  if (gap.size() > (loose ? kLongestPartName : 1)) return false;
  if (part.kind == PartKind::kRegion && run.has_street_number && !gap.empty()) return false;
  for (size_t at = gap.begin; at < gap.end; ++at) {
    if (!InPartName(text, at) && !IsAmong(text[at], U" ·-#")) return false;
  }
  return true;
}

// With a room's bare number, as in 3栋1203 and 花园3-2-501.
size_t WithRoom(const Characters& text, size_t end) {
  constexpr size_t kLongestGroup = 4;
  constexpr size_t kMostGroups = 4;
  size_t at = end;
  for (size_t groups = 0; groups < kMostGroups; ++groups) {
    if (IsAmong(text[at], groups == 0 ? U" -#" : U"-#")) ++at;
    if (IsLatin(text[at])) ++at;
    const size_t begin = at;
    while (at <= begin + kLongestGroup && IsDigit(text[at])) ++at;
    if (at == begin || at > begin + kLongestGroup || EndsAQuantity(text, at)) break;
    end = at;
  }
  return end;
}

std::vector<PartRun> RunsOf(const Characters& text) {
  std::vector<PartRun> runs;
  PartKind previous = PartKind::kRegion;
  for (size_t at = 0; at < text.size(); ++at) {
    const std::optional<AddressPart> part = PartAt(text, at);
    if (!part) continue;
    if (runs.empty() || !Continues(text, runs.back(), *part)) {
      constexpr size_t kLongestFirstName = 6;
      const size_t floor = runs.empty() ? 0 : runs.back().place.end;
      size_t begin = at;
      while (begin > floor && at - begin < kLongestFirstName && InPartName(text, begin - 1))
        --begin;
      runs.push_back({{begin, at}, at});
      previous = PartKind::kRegion;
    }
    PartRun& run = runs.back();
    // At most a word such as 东 or 甲 is between a street and its number.
    const bool near = at - run.place.end <= 2 || part->kind == PartKind::kBuildingUnit;
    if (part->numbered() && previous == PartKind::kStreet && near) run.has_street_number = true;
    ++(part->numbered()                  ? run.numbers
       : part->kind == PartKind::kStreet ? run.streets
                                         : run.regions);
    if (part->kind == PartKind::kBuildingUnit) ++run.building_units;
    previous = part->kind;
    run.place.end = part->place.end;
    at = run.place.end - 1;
  }
  for (size_t i = 0; i < runs.size(); ++i) {
    PartRun& run = runs[i];
    const size_t end = WithRoom(text, run.place.end);
    if (end == run.place.end || run.streets + run.numbers == 0) continue;
    const std::u32string_view room = text.In({run.place.end, end});
    if (room.substr(1).find('-') != std::u32string_view::npos || run.building_units > 0)
      ++run.numbers;
    if (run.streets > 0 && run.numbers > 0 && room.size() > 2) run.has_street_number = true;
    run.place.end = i + 1 < runs.size() ? std::min(end, runs[i + 1].place.end) : end;
  }
  return runs;
}

bool FollowsAddressCue(const Characters& text, size_t at) {
  constexpr size_t kLongestLink = 3;
  const size_t begin = at;
  while (begin - at < kLongestLink && IsAmong(text[at - 1], U" :是为在改成")) --at;
  return text.Ending(at, kAddressCues) > 0;
}

}  // namespace

std::vector<Place> FindAddresses(const Characters& text, std::span<const Place> proposed) {
  // The names of countries and cities are shorter.
  constexpr size_t kLongPlace = 8;
  constexpr size_t kShortestCued = 4;
  std::vector<PartRun> runs = RunsOf(text);
  std::vector<Place> places;
  for (Place place : proposed) {
    const std::u32string_view words = text.In(place);
    const size_t month = words.find(U'月');
    if (month <= 2 && month > 0 && IsNumeral(words[0])) continue;
    const auto han = static_cast<size_t>(std::ranges::count_if(words, IsHan));
    bool detailed = han >= kLongPlace ||
                    (words.size() >= kShortestCued && FollowsAddressCue(text, place.begin)) ||
                    (words.size() >= kLongPlace && std::ranges::any_of(words, IsDigit));
    auto run = std::ranges::partition_point(
        runs, [&](const PartRun& one) { return one.place.end <= place.begin; });
    for (const Place own = place; run != runs.end() && run->first_word <= own.end; ++run) {
      // The model knows better where a name begins.
      if (own.begin > run->place.begin && own.begin + 2 <= run->first_word)
        run->place.begin = own.begin;
      place = {std::min(place.begin, run->place.begin), std::max(place.end, run->place.end)};
      detailed = detailed || run->streets + run->numbers > 0 || run->regions > 2;
    }
    const size_t end = WithRoom(text, place.end);
    if (detailed || end >= place.end + kShortestCued + 1) places.push_back({place.begin, end});
  }
  for (const PartRun& run : runs) {
    if (run.IsAnAddress()) places.push_back(run.place);
  }
  return places;
}

}  // namespace xiyi::masking
