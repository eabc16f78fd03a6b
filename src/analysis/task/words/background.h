#pragma once

#include "analysis/task/pattern.h"

// The talk around a request.
namespace xiyi::task::words {

// Opens a clause in which the writer tells of their own situation.
inline const Pattern kNarration{
    "[^、]{0,6}[让叫派]我|(最近|目前)正?在|(最近|目前|现在)?我们?(这边|最近|目前|现在)?(正?在|是|"
    "有)|"
    "这些?是|"
    "(i|we)(?!.{0,12} (need|want|like|care|looking|interested)\\b)(?=[ '])|(my|our) .{1,30} "
    "(wants|needs|asked)"};
// Words of grammar that a name does not have, unless it is in a relative clause.
inline const Pattern kTalk{
    "([我你咱]|就(?![诊业医餐读职])|(?<![首成])都(?!市)|很|太(?![阳空平原])|比较|大概|一般["
    "在是都会]|"
    "尽[快早]|可能(?!性)|不(要|用|必|重要|限)|这[个些])(?![^、]{0,12}的[^、]{1,6}$)|"
    "^[按凭].{1,10}来$|(?<=..)了$|(?<=.)前[给交发]$|转换?成(?![本功交员绩])|^结果[存写放发导]|"
    "^(no|nothing)(?= )|^(it|that|this)('s| is)|^(one|a single) word"};
// A step on a scale, and no remark.
inline const Pattern kDegree{"(很|太|比较|不太|可能|都)[^、]{1,3}|不(要|重要|限)|no \\w{1,20}"};
// A request that gives its own object.
inline const Pattern kFreshRequest{
    "(请|帮我|帮忙|麻烦|你|先){0,3}(把|{extract}|{find})(?!.{0,60}也)"};
// Goes on with the list, whatever else it says.
inline const Pattern kAnotherItem{
    "我?们?[还也]?(需要|想要?|要)?(知道|了解)|我?们?[还也]|另外|此外|以及|同时|再|把|告诉|给我|其(?"
    "![他它余])|"
    "[只就]?(需?要|想)(?![录做用拿给发写导存交])|也就是|就是"};
// A clause that names nothing, wherever the list ended.
inline const Pattern kSignOff{
    "{format}( (only|please)){1,2}|(拜托|麻烦你?)了|thx|ty|tia|cheers|that's (all|it)|"
    "(大概|差不多)?就这({count}[个项类种样]|些|么多)了?"};
// Ends a clause and only sets its tone.
inline const Pattern kSoftener{
    "(?<=[^、][^、][^、])((就(行|好|够|可以)[了啦]|就够|(?<![哈花借干喇啦])[哈呀哦啦呗嘛哟噢喔])"
    "{flourish}{0,3}|也?(一起|一并)[给发]我)|(?<=\\w )(pls|plz|asap|lol|thx|in there)"};
// Titles a part of a prompt that is not the request.
inline const Pattern kBackgroundSection{
    "(^|(?<=[\\n!]))((背景|角色|场景|background|context|role):\\n?[^\\n!、]{1,120}(?=[\\n!](?s:.){"
    "0,40}"
    "({extract}|{find}|{judge}|{divide}))|(输出|output)(格式| format)?:\\n{format}(?=$|[\\n!]))"};

}  // namespace xiyi::task::words
