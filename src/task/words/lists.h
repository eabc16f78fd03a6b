#pragma once

#include <string_view>

// This folder holds every word that the task compiler knows: words of instruction and of grammar,
// never those of a trade. They are spelt as in a folded key (see fold.h). Where one alternative
// begins another, the longer comes first.
namespace xiyi::task::words {

struct List {
  std::string_view name;
  std::string_view words;
};

// What a Pattern may call {name}.
inline constexpr List kLists[] = {
    {"count", "[0-9一二两三四五六七八九十几]{1,3}"},
    {"number", R"(\d{1,2}|two|three|four|five|six|seven|eight|nine|ten)"},
    {"measure", "[个位名条项种件笔次家份张款类台场段本只辆门道起支篇座期例组批套间轮封句处首味]"},
    {"following", "以下|如下|下列|下述|下面的?|这些"},
    {"and",
     "以及|还有|(?<![饱总共温柔缓亲随平])和(?![解平谐])|(?<![参赠给])与(?!会|否)|"
     "(?<![涉提普波顾遍危])及(?![时格])|跟(?![进踪单随])"},
    {"or", "还是|或者是?|或是|抑或|或(?!有)|or|vs\\.?|versus"},

    // The text that a task is run on.
    {"text",
     "文本|文字|文章|文档|文件|原文|正文|全文|句子|段落|内容|材料|资料|输入|消息|对话|评论|"
     "留言|邮件|记录|话|文|句"},
    {"text_en",
     "(text|document|passage|sentence|paragraph|article|message|input|content|"
     "conversation|transcript|review|comment|email|post|note|file|line)s?"},
    {"inside", "(?<![高初集命公阿哪其])(当中|之中|里面|里边|里头|中|里)"},
    {"mention",
     "所?(提到|提及|谈到|说到|出现|涉及|描述|列出|包含|记载|记录|写明|注明|载明|约定|"
     "规定|显示|给出|反映|反馈|表达|提出|提供)[到过了]?|所[说写列含]|(?<=[中里])[说写讲]"},
    {"mention_en",
     "mentioned|named|listed|described|stated|cited|referenced|referred to|given|"
     "discussed|found|present|specified|provided|reported|contained|involved|"
     "appears?|appearing|occurs?|occurring"},

    // Verbs.
    // The 出 of 提取出, as opposed to that of 提取出发地.
    {"out",
     "(出(?!发[地时日城站机港点]|生[日年地时]|版[社日时年方]|[差院席资]|口[国商额]|处(?![理罚方])|"
     "厂[日编时价]|行[日时方人]|租[人方]|库[单日时]|货[日时量]|票[人日]|现[的过]))?"},
    {"extract",
     "(提取|抽取|撷取|萃取|摘取|摘录|提炼|抓取)(?![码物率液])(?!助手|专家|系统|工具|模型|器){out}|["
     "摘抽]出|extract|pull out"},
    {"find",
     "[找列挑标圈划指拎揪]出|找到|找一?找|找一下|(查找|列举|罗列){out}|寻找|"
     "识别(?![号码率]){out}|检测(?![项结值方日时机报人]){out}|(整理|梳理|筛选){out}|捕获|"
     "解析出?|标注出|标记出|给出|写出|find out|pick out|look for|search for|point out|"
     "write down|jot down|note down|fetch|identify|detect|locate|retrieve|grab|recogni[sz]e|"
     "enumerate|determine|gather|pull up|dig out|annotate|parse( out)?|find( me)?"},
    // These also begin names, as in "list price".
    {"get",
     "获取|获得|收集|采集|输出|返回|标注|标记(?![为成])|记录下|记下|定位|列一下|找|"
     "list( out)?|get( me)?|pull|return|output|capture|collect|give( me)?|show( me)?|"
     "tell me|provide|report|record|note|highlight|mark|tag|label|name|spot|include|add"},
    {"judge",
     "判断(?!依据|结果|标准)|判定(?!依据|结果|标准)|判别|辨别|鉴别|区分|分辨|甄别|"
     "classify|categori[sz]e|decide|judge|triage"},
    {"assess",
     "识别|分析|检测|评估|评定|评判|确定|确认|预测|标注|检查|看看|看一?下|选择|选出|给出|"
     "告诉我|identify|detect|determine|analy[sz]e|assess|evaluate|predict|rate|grade|"
     "label|tag|mark|flag|assign|choose|pick|select|check|tell( me)?|say|route|sort|"
     "group|bucket|put|find out|figure out|work out|score"},
    {"tag",
     "(标记|标注|标识|命名|输出|归类|表示|标|记|称)(为|成|作|做)|作为|叫做|打上?标签|"
     "(标签|标记|字段名|键名|类型名?)(名?[为是叫用]|:)"},
    {"tag_en",
     "((and )?(label|tag|mark|call|name|store|save|output|return)(l?ed|ged|d)? "
     "((it|them|this|these|those|each) )?)?(?<!such |well )as(?! well)|"
     "(and )?(label|tag|mark|call|name) (it|them)|(labell?ed|tagged)( with)?"},
    {"divide", "(细分|划分|区分|分类|归类|分配|分派|分流|分|归|划)(为|成|到|入|给|至|进)"},

    // Nouns.
    {"field",
     "信息|内容|字段|实体|要素|属性|数据|要点|详情|细节|槽位|"
     "information|info|details|fields?|entit(y|ies)|attributes|data|slots|values"},
    {"class",
     "类别|类型|分类|种类|类目|标签|选项|等级|级别|档次|程度|优先级|意图|情感|情绪|态度|倾向|"
     "极性|立场|语气|主题|话题|领域|语种|题材|体裁|categor(y|ies)|class(es)?|types?|labels?|"
     "tags?|options?|choices|levels?|priority|severity|urgency|intents?|intention|"
     "sentiment|emotions?|tone|stance|polarity|topics?|themes?|genres?|language|buckets"},
    {"circumstance", "原因|理由|原由|缘由|目的|时间|日期|地点|方式|方法|金额|结果|次数|期限"},
    {"attribute",
     "{circumstance}|姓名|名字|名称|全称|地址|住址|电话|号码|编号|数量|价格|年龄|类型|"
     "状态|names?|titles?|dates?|times?|address(es)?|numbers?|ids?|amounts?|types?|"
     "ages?|locations?|reasons?|status"},
    {"format", "(json|csv|yaml|markdown|表格|列表|数组|字典|键值对|结构化)(数组|对象|列表)?的?"},
    {"other", "其他|其它|其余|others?"},
};

}  // namespace xiyi::task::words
