#include "analysis/masking/names.h"

#include <algorithm>
#include <unordered_map>

#include "files/transcripts/turns.h"

namespace xiyi::masking {
namespace {

// The common ones. The model knows the others.
constexpr std::u32string_view kSurnames =
    U"王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏"
    U"吕丁任卢姚沈钟姜崔谭陆范"
    U"汪廖石金韦贾夏付傅方邹熊白孟秦邱侯江尹薛闫雷龙史陶贺毛段郝顾龚邵万覃武钱戴严莫孔常汤赖萧康易"
    U"施洪乔樊兰殷颜倪牛温季俞"
    U"章鲁葛伍申尤毕聂焦柳邢岳齐梅庄涂祝舒耿詹翟苗凌纪靳盛甄裴欧張劉陳楊黃趙吳孫馬鄭謝許韓鄧馮蔣葉"
    U"蘇呂盧鍾";
constexpr std::u32string_view kDoubleSurnames[] = {U"欧阳", U"司马", U"上官", U"诸葛", U"东方",
                                                   U"皇甫", U"慕容", U"司徒", U"令狐", U"夏侯"};
constexpr std::u32string_view kTitles[] = {U"先生", U"女士", U"小姐", U"太太", U"阿姨", U"师傅"};
// After a surname that the text is known to have.
constexpr std::u32string_view kOtherTitles[] = {U"总",   U"工",   U"哥",   U"姐",
                                                U"某",   U"经理", U"老师", U"主任",
                                                U"医生", U"律师", U"同学", U"老板"};
constexpr std::u32string_view kNameCues[] = {U"姓名",   U"联系人", U"收件人", U"收货人",
                                             U"寄件人", U"发件人", U"持卡人", U"户名",
                                             U"我叫",   U"我姓",   U"免贵姓"};
constexpr std::u32string_view kRoles[] = {
    U"客服",   U"客户",    U"用户",      U"顾客",    U"访客",   U"买家",   U"卖家",     U"商家",
    U"店家",   U"坐席",    U"座席",      U"人工",    U"在线",   U"智能",   U"机器人",   U"助手",
    U"助理",   U"系统",    U"售后",      U"售前",    U"销售",   U"专员",   U"主管",     U"经理",
    U"总监",   U"主任",    U"老板",      U"老师",    U"学生",   U"家长",   U"医生",     U"护士",
    U"患者",   U"律师",    U"法官",      U"原告",    U"被告",   U"记者",   U"嘉宾",     U"主持人",
    U"发言人", U"说话人",  U"讲话人",    U"参会人",  U"面试官", U"候选人", U"甲方",     U"乙方",
    U"对方",   U"司机",    U"乘客",      U"骑手",    U"快递员", U"师傅",   U"业主",     U"物业",
    U"先生",   U"女士",    U"小姐",      U"产品",    U"项目",   U"技术",   U"研发",     U"开发",
    U"测试",   U"运营",    U"财务",      U"设计",    U"工程师", U"管理员", U"负责人",   U"联系人",
    U"收件人", U"收货人",  U"本人",      U"我们",    U"大家",   U"未知",   U"爸爸",     U"妈妈",
    U"爷爷",   U"奶奶",    U"姥姥",      U"姥爷",    U"外公",   U"外婆",   U"老公",     U"老婆",
    U"儿子",   U"女儿",    U"孩子",      U"朋友",    U"同事",   U"agent",  U"customer", U"user",
    U"client", U"speaker", U"assistant", U"system",  U"bot",    U"host",   U"support",  U"operator",
    U"caller", U"guest",   U"visitor",   U"manager", U"unknown"};
// Those of chat APIs, which are roles only as a speaker's whole name.
constexpr std::u32string_view kChatRoles[] = {U"tool", U"function", U"developer", U"human",
                                              U"ai",   U"model",    U"gpt"};
constexpr std::u32string_view kLoneRoles = U"我你您他她亲问答男女甲乙丙丁";
// What stands before a colon in a form or a log, as a speaker does in a chat, ends in one of these.
constexpr std::u32string_view kFieldEndings[] = {
    U"号",   U"码",   U"额",   U"址",   U"姓名", U"名称", U"电话",  U"手机",    U"邮箱",
    U"时间", U"日期", U"地点", U"方式", U"方案", U"方法", U"任务",  U"内容",    U"备注",
    U"原因", U"问题", U"状态", U"结果", U"结论", U"说明", U"主题",  U"标题",    U"商品",
    U"数量", U"价格", U"事项", U"要求", U"如下", U"info", U"error", U"warning", U"note"};

size_t SurnameAt(const Characters& text, size_t at) {
  return std::max<size_t>(text.Starting(at, kDoubleSurnames), IsAmong(text[at], kSurnames) ? 1 : 0);
}

// Not one of those that more often end a word such as 谢谢 or 由于.
bool IsPlainSurname(char32_t code) {
  return IsAmong(code, kSurnames) && !IsAmong(code, U"谢于任常方何");
}

// Without the roles, numbers and punctuation at its ends: 小王 of 客服小王(1024). It may be empty.
Place WithoutRoles(const Characters& text, Place place) {
  const auto is_letter = [&](size_t at) { return IsWordCharacter(text[at]) && !IsDigit(text[at]); };
  bool had_role = false;
  while (!place.empty()) {
    const size_t first = text.Starting(place.begin, kRoles);
    const size_t last = text.Ending(place.end, kRoles);
    if (!is_letter(place.begin)) {
      ++place.begin;
    } else if (!is_letter(place.end - 1)) {
      --place.end;
    } else if (first > 0 && first <= place.size() && !text.SplitsAWord(place.begin + first)) {
      place.begin += first;
      had_role = true;
    } else if (last > 0 && last <= place.size() && !text.SplitsAWord(place.end - last)) {
      place.end -= last;
      had_role = true;
    } else {
      break;
    }
  }
  if (place.size() != 1) return place;
  const char32_t only = text[place.begin];
  if (IsAmong(only, kSurnames) && (had_role || only != U'丁')) return place;
  return IsLatin(only) || IsAmong(only, kLoneRoles) || only == U'号' ? Place() : place;
}

bool HasFormOfName(const Characters& text, Place place) {
  const size_t surname = IsAmong(text[place.begin], U"小老阿") ? 1 : SurnameAt(text, place.begin);
  return surname > 0 && place.size() <= surname + 2 && std::ranges::all_of(text.In(place), IsHan);
}

void AddSpeakers(std::string_view source, const Characters& text, std::vector<Place>& names) {
  const std::vector<transcripts::Turn> turns = transcripts::ReadTurns(source);
  const bool listed = transcripts::HasAppendedTurns(source);
  std::unordered_map<std::string_view, size_t> counts;
  for (const transcripts::Turn& turn : turns) ++counts[turn.speaker.In(source)];
  for (const transcripts::Turn& turn : turns) {
    const Place whole = text.PlaceOf(turn.speaker);
    const Place name = WithoutRoles(text, whole);
    if (name.empty() || std::ranges::count(kChatRoles, text.In(whole)) > 0) continue;
    if (!listed && text.Ending(name.end, kFieldEndings) > 0) continue;
    // Any words may be a nickname, but outside a list of turns they may also be a heading.
    const bool speaks = listed || !turn.time.empty() || counts[turn.speaker.In(source)] > 1;
    if (speaks || HasFormOfName(text, name)) names.push_back(name);
  }
}

void AddCuedNames(const Characters& text, std::vector<Place>& names) {
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t cue = text.Starting(at, kNameCues);
    if (cue == 0) continue;
    Place name{at + cue, 0};
    while (name.begin < at + cue + 3 && IsAmong(text[name.begin], U" :是为")) ++name.begin;
    name.end = name.begin;
    while (name.size() <= 4 && IsHan(text[name.end])) ++name.end;
    name = WithoutRoles(text, name);
    if (!name.empty() && HasFormOfName(text, name) && text.Ending(name.end, kFieldEndings) == 0)
      names.push_back(name);
  }
}

void AddSurnames(const Characters& text, std::vector<Place>& names) {
  std::u32string known;
  for (const Place name : names) {
    const char32_t first = text[name.begin];
    if (IsAmong(first, kSurnames) && !IsAmong(first, known)) known += first;
  }
  for (size_t at = 0; at < text.size(); ++at) {
    const size_t end = at + SurnameAt(text, at);
    if (end == at) continue;
    const bool familiar = IsAmong(text[at - 1], U"小老姓") || text.Starting(end, kOtherTitles) > 0;
    const bool titled =
        text.Starting(end, kTitles) > 0 && (end > at + 1 || IsPlainSurname(text[at]));
    if (titled || (familiar && IsAmong(text[at], known))) names.push_back({at, end});
  }
}

}  // namespace

std::vector<Place> FindNames(std::string_view source, const Characters& text,
                             std::span<const Place> proposed) {
  std::vector<Place> names;
  for (const Place place : proposed) {
    const Place name = WithoutRoles(text, place);
    if (name.empty()) continue;
    // The model may have found a given name without the surname before it.
    const Place longer{name.begin - 1, name.end};
    const bool cut = IsPlainSurname(text[longer.begin]) && SurnameAt(text, name.begin) == 0 &&
                     HasFormOfName(text, longer);
    names.push_back(cut ? longer : name);
  }
  AddSpeakers(source, text, names);
  AddCuedNames(text, names);
  AddSurnames(text, names);
  return names;
}

std::u32string_view GivenNameOf(std::u32string_view name) {
  const bool full =
      name.size() == 3
          ? IsAmong(name[0], kSurnames)
          : name.size() == 4 && std::ranges::count(kDoubleSurnames, name.substr(0, 2)) > 0;
  return full ? name.substr(name.size() - 2) : std::u32string_view();
}

}  // namespace xiyi::masking
