#include "files/transcripts/speakers.h"

#include <ranges>
#include <string>

#include "files/transcripts/cursor.h"

namespace xiyi::transcripts {
namespace {

// Each list is of words with a space between them.
constexpr std::string_view kRoles =
    "客户 客服 用户 顾客 买家 卖家 商家 坐席 座席 访客 游客 机器人 助手 销售 顾问 专员 骑手 "
    "司机 乘客 "
    "业主 物业 医生 患者 护士 老师 学生 家长 主持人 嘉宾 记者 面试官 候选人 发言人 说话人 讲话人 "
    "发言者 "
    "演讲者 参会者 甲方 乙方 对方 主叫 被叫 agent customer user client caller assistant system bot "
    "support operator visitor guest host speaker spk interviewer interviewee moderator participant";
constexpr std::string_view kShortRoles = "我 问 答 甲 乙 丙 男 女 系统 系统消息 me you";
// Any name may follow these, as in 客服晓雯.
constexpr std::string_view kAgentRoles = "客服 坐席 座席";
constexpr std::string_view kCustomerRoles = "客户 用户 顾客 买家 访客 customer user";

// How the names of a form's fields and a title's lines end.
constexpr std::string_view kFieldEndings =
    "址 号 码 额 价 费 量 率 度 型 色 期 间 箱 注 称 例 项 话 手机 姓名 户名 件人 货人 系人 责人 "
    "会人 录人 "
    "人员 人数 件数 总数 地点 地区 城市 位置 方式 原因 理由 说明 描述 内容 主题 标题 议题 议程 "
    "项目 部门 "
    "摘要 纪要 "
    "记录 会议 周会 例会 结论 结果 状态 问题 要求 需求 建议 意见 方案 提示 提醒 注意 通知 公告 "
    "如下 以下 比如 "
    "例如 包括 信息 详情 链接 附件 图片 表情 语音 视频 文件 商品 产品 规格 尺寸 品牌 订单 车牌 "
    "身份证 微信 "
    "抬头 邮编 户行 合计 总计 时长 关键词 分组 对象 待办 步骤 首先 其次 另外 最后 是 的 了 说 到 "
    "在 于 吧 吗 系统 版本 反馈 诉求 等级 昵称 渠道 来源 设备 环境 平台 网络 浏览器 明细 情况 "
    // These begin as a person's name may.
    "费用 任务 安排 包装 方法 方向 范围 程序 路线 路径 关系 文档 文案 简介 简历 解决 解释 解答 "
    "查询 "
    "申请 付款 余款 章节 许可 毛重 毛利 高温 游戏 房租 安装 安全 周报 成本 包裹 包邮 小计 小结 "
    "严重性 关键字 关键点 安装包";
constexpr std::string_view kFieldWords =
    "address phone tel telephone mobile email e-mail mail fax name number no id order date time "
    "amount total price note notes ps p.s. re subject title topic agenda attendees participants "
    "location link url website reason status summary example error warning code step qq sku at by "
    "is are on to from until before after around today tomorrow tonight image photo transcript";
constexpr std::string_view kNoNameStarts =
    "今天 明天 后天 昨天 今晚 明早 明晚 上午 下午 中午 晚上 早上 下周 本周 这周 星期 礼拜 周一 "
    "周二 周三 周四 "
    "周五 周六 周日 周末 第 请 大概 那就";

constexpr std::string_view kSurnames =
    "王李张刘陈杨黄赵吴周徐孙马朱胡郭何林罗高郑梁谢宋唐许韩邓冯曹彭曾肖田董潘袁蔡蒋余于杜叶程魏苏吕"
    "丁任卢姚沈"
    "钟姜崔谭陆范汪廖石金韦贾夏付傅方邹熊白孟秦邱侯江尹薛闫阎段雷龙黎史陶贺毛郝顾龚邵万覃武钱戴严莫"
    "孔向常汤康"
    "易乔赖文施洪辛柯庄温欧司诸倪樊葛邢安齐伍庞颜聂章鲁岳翟殷詹申耿关兰焦俞左柳甘祝包宁尚符舒阮纪梅"
    "童凌毕季裴"
    "霍涂苗谷盛曲翁冉骆蓝路游靳管柴蒙鲍华喻祁蒲房滕屈饶解牟艾尤穆卓古吉缪简项芦褚娄窦戚岑景党宫费卜"
    "冷晏席卫米"
    "柏宗瞿桂佟臧闵苟邬卞姬仇栾隋刁沙荣巫寇桑郎甄丛仲虞敖巩佘池查麻苑迟邝萧楚秋慕張劉陳楊黃趙吳孫馬"
    "羅鄭謝許韓"
    "小老阿";
constexpr std::string_view kTitles =
    "经理 主管 总监 主任 先生 女士 小姐 师傅 律师 教授 店长 组长 部长 总 工 姐 哥 员 "
    "旗舰店 专卖店 专营店";

template <typename Test>
bool AnyWordOf(std::string_view list, const Test& test) {
  return std::ranges::any_of(std::views::split(list, ' '), [&](const auto& word) {
    return test(std::string_view(word.begin(), word.end()));
  });
}

// In lower case, and without a remark in brackets or a number at its end.
std::string CoreOf(std::string_view name) {
  for (const std::string_view mark : {"(", "（"}) {
    if (const size_t at = name.find(mark); at > 0) name = name.substr(0, at);
  }
  if (name.size() > 3 && name.ends_with("号") && IsDigit(name[name.size() - 4])) {
    name.remove_suffix(3);
  }
  std::string core(name.substr(0, name.find_last_not_of("0123456789 _-#.") + 1));
  for (char& byte : core) {
    if (IsLatin(byte)) byte |= 0x20;
  }
  return core;
}

// Of a Chinese name, whose characters have three bytes each.
bool HasFormOfPerson(std::string_view core) {
  const size_t characters = text::CountCodePoints(core);
  if (core.size() != 3 * characters || characters < 2) return false;
  return (characters <= 3 && HoldsAny(kSurnames, {core.substr(0, 3)})) ||
         (characters <= 6 &&
          AnyWordOf(kTitles, [&](std::string_view word) { return core.ends_with(word); }));
}

// 小于 ends as a phrase does, and 周一鸣 starts as a date does.
bool IsNameLikeAPhrase(std::string_view core) {
  if (core.size() == 6 && (core.starts_with("小") || core.starts_with("老"))) {
    return core != "小费" && HoldsAny(kSurnames, {core.substr(3)});
  }
  return core.size() == 9 && core.starts_with("周") && HoldsAny("一三", {core.substr(3, 3)}) &&
         !HoldsAny("前后早晚上下起见到是在的了说吧吗呢啊交发送去来会", {core.substr(6)});
}

// Whether a role is followed by a name or a number, as in 客户张三, and not as in 客户职业.
bool IsRoleAndName(std::string_view core, std::string_view role) {
  if (!core.starts_with(role)) return false;
  const std::string_view rest = core.substr(role.size());
  const bool chinese = rest >= "一" && rest < "ꀀ";
  return !chinese || rest.size() == 3 || HasFormOfPerson(rest) || HasFormOfPerson(core);
}

}  // namespace

NameKind KindOfName(std::string_view name) {
  const std::string core = CoreOf(name);
  if (core.empty()) return name.size() > 6 ? NameKind::kOther : NameKind::kNoName;  // A telephone.
  const auto is = [&](std::string_view word) { return core == word; };
  const auto starts = [&](std::string_view word) { return core.starts_with(word); };
  const auto ends = [&](std::string_view word) { return core.ends_with(word); };
  const auto is_last_word = [&](std::string_view word) {
    return ends(word) && (is(word) || !IsLatin(core[core.size() - word.size() - 1]));
  };
  if (AnyWordOf(kRoles, is) || AnyWordOf(kShortRoles, is)) return NameKind::kRole;
  if (IsNameLikeAPhrase(core)) return NameKind::kPerson;
  if (AnyWordOf(kFieldEndings, ends) || AnyWordOf(kFieldWords, is_last_word) ||
      AnyWordOf(kNoNameStarts, starts)) {
    return NameKind::kNoName;
  }
  const size_t characters = text::CountCodePoints(core);
  const bool latin = IsLatin(core[0]);
  const auto leads = [&](std::string_view role) { return IsRoleAndName(core, role); };
  if ((latin || characters <= 8) &&
      (AnyWordOf(kAgentRoles, starts) || AnyWordOf(kRoles, leads) || AnyWordOf(kRoles, ends))) {
    return NameKind::kRole;
  }
  if (latin) return name[0] <= 'Z' ? NameKind::kLatinName : NameKind::kOther;
  return HasFormOfPerson(core) ? NameKind::kPerson : NameKind::kOther;
}

void Speakers::Add(std::string_view name) {
  if (name.empty() || !known_.insert(name).second) return;
  const NameKind kind = KindOfName(name);
  has_latin_name_ |= kind == NameKind::kLatinName;
  has_nickname_ |= kind == NameKind::kOther;
  has_customer_ |= AnyWordOf(kCustomerRoles,
                             [core = CoreOf(name)](std::string_view role) { return core == role; });
}

bool Speakers::Admits(std::string_view name, bool doubtful) const {
  if (Has(name)) return true;
  const NameKind kind = KindOfName(name);
  if (kind == NameKind::kRole) return true;
  if (kind == NameKind::kNoName || doubtful) return false;
  // A customer is answered by a role or a person, and often fills in a form.
  const bool second = known_.size() < 2 && (!has_customer_ || kind != NameKind::kOther);
  if (kind == NameKind::kPerson || second || has_nickname_) return true;
  if (kind == NameKind::kLatinName && has_latin_name_) return true;
  const auto counted = counts_.find(name);
  return counted != counts_.end() && counted->second > 1;
}

}  // namespace xiyi::transcripts
