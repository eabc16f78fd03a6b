#pragma once

#include <algorithm>
#include <string_view>

namespace xiyi::task::words {

// The traditional forms of the characters in this folder, as ICU's Hant-Hans transform maps them.
inline constexpr std::u32string_view kTraditional =
    U"並乾併來係俱個們傢傾僅價儘優兒內兩別則創劃劇動務勞區參員問單嗎噹嚮國圍圖埰報場壞奬學實寫將"
    U"專尋對導層屬帶幫幹幾庫廠廢廻張彆後從復態應戶採揀換揮搆擇據擷數斷於時曏書會條業極構標樣機檔"
    U"檢檯欵歲歸氣決沒況測準溫潛潤為無煉煩爲狀獎獲現當發盡眞眾瞭確碼種稱積穫筆箇節範篩簽籤約紋納"
    U"級細組結給統綫綵緒線緣編緩緻總繫罰羅聯職臺與舉菓著葯蓆蓋蔴藥處號衆裏裡複覈規視親計記訪設許"
    U"訴註評試話該詳認語說説誰談請論諧諸講謝識譯讀負貨責貶貼資賬賸贈蹤軍較載輛輪輸轉迴這連週進遊"
    U"過達遠適選遺還邊郵釋針錄錯録錶鍊鍵鑑鑒長門開間関閱閲關隨隻雜電項順須預領頭題額類顧顯颱飽餘"
    U"餽饋駕體髮鬚麯麵麼麽點齡齣";
inline constexpr std::u32string_view kSimplified =
    U"并干并来系具个们家倾仅价尽优儿内两别则创划剧动务劳区参员问单吗当向国围图采报场坏奖学实写将"
    U"专寻对导层属带帮干几库厂废回张别后从复态应户采拣换挥构择据撷数断于时向书会条业极构标样机档"
    U"检台款岁归气决没况测准温潜润为无炼烦为状奖获现当发尽真众了确码种称积获笔个节范筛签签约纹纳"
    U"级细组结给统线彩绪线缘编缓致总系罚罗联职台与举果着药席盖麻药处号众里里复核规视亲计记访设许"
    U"诉注评试话该详认语说说谁谈请论谐诸讲谢识译读负货责贬贴资账剩赠踪军较载辆轮输转回这连周进游"
    U"过达远适选遗还边邮释针录错录表炼键鉴鉴长门开间关阅阅关随只杂电项顺须预领头题额类顾显台饱余"
    U"馈馈驾体发须曲面么么点龄出";

static_assert(kTraditional.size() == kSimplified.size() && std::ranges::is_sorted(kTraditional));

}  // namespace xiyi::task::words
