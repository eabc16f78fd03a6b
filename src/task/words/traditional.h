#pragma once

#include <algorithm>
#include <string_view>

namespace xiyi::task::words {

// The traditional forms of the characters in this folder, as ICU's Hant-Hans transform maps them.
inline constexpr std::u32string_view kTraditional =
    U"並乾併來係俱個們傢傾僅價儘優內兩別則創劃劇動務勞區參員問單嗎噹嚮國圍圖埰報場壞奬學實寫將專"
    U"尋對導層屬帶幫幹幾庫廠廢廻張彆後從復態應戶採換揮搆擇據擷數斷於時曏書會條業極構標樣機檔檢檯"
    U"欵歲歸氣決沒況測準溫潛潤為無煉煩爲狀獎獲現當發盡眞眾瞭確碼種稱積穫筆箇節範篩簽籤約紋納級細"
    U"組結給統綫綵緒線緣編緩緻總繫罰羅聯職臺與舉菓著葯蓆蓋蔴藥處號衆裏裡複覈規視親計記訪設許訴註"
    U"評試話該詳認語說説誰談請論諧諸謝識譯讀負貨責貶貼資賬賸贈蹤軍載輛輪輸轉迴這連週進遊過達遠適"
    U"選遺還邊郵釋針錄錯録錶鍊鍵鑑鑒長門開間関閱閲關隨隻雜電項順須預領頭題額類顧顯颱飽餘餽饋駕體"
    U"髮鬚麯麵麼麽點齡齣";
inline constexpr std::u32string_view kSimplified =
    U"并干并来系具个们家倾仅价尽优内两别则创划剧动务劳区参员问单吗当向国围图采报场坏奖学实写将专"
    U"寻对导层属带帮干几库厂废回张别后从复态应户采换挥构择据撷数断于时向书会条业极构标样机档检台"
    U"款岁归气决没况测准温潜润为无炼烦为状奖获现当发尽真众了确码种称积获笔个节范筛签签约纹纳级细"
    U"组结给统线彩绪线缘编缓致总系罚罗联职台与举果着药席盖麻药处号众里里复核规视亲计记访设许诉注"
    U"评试话该详认语说说谁谈请论谐诸谢识译读负货责贬贴资账剩赠踪军载辆轮输转回这连周进游过达远适"
    U"选遗还边邮释针录错录表炼键鉴鉴长门开间关阅阅关随只杂电项顺须预领头题额类顾显台饱余馈馈驾体"
    U"发须曲面么么点龄出";

static_assert(kTraditional.size() == kSimplified.size() && std::ranges::is_sorted(kTraditional));

}  // namespace xiyi::task::words
