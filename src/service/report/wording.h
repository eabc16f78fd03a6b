#pragma once

#include <string_view>

// The words of a workbook, other than those that columns.h has.
namespace xiyi::report {

struct Wording {
  bool chinese;

  // Sheets.
  std::string_view results;
  std::string_view summary;
  std::string_view overflow;

  // Columns. The first few follow another name.
  std::string_view of_input;
  std::string_view extracted;
  std::string_view value;
  std::string_view currency;
  std::string_view speaker;
  std::string_view time;
  std::string_view error;
  std::string_view source_sheet;
  std::string_view source_row;
  std::string_view cell;
  std::string_view rest_of_text;

  // The summary.
  std::string_view title;
  std::string_view all_rows;
  std::string_view blank_rows;
  std::string_view rows_not_run;
  std::string_view doubtful_rows;
  std::string_view failed_rows;
  std::string_view overview;
  std::string_view class_name;
  std::string_view subclasses;
  std::string_view no_class;
  std::string_view label_name;
  std::string_view rows;
  std::string_view share;
  std::string_view spans;
  std::string_view cause;
  std::string_view more_failures;
  std::string_view legend;  // The threshold follows.
};

inline constexpr Wording kChinese{
    .chinese = true,
    .results = "结果",
    .summary = "汇总",
    .overflow = "长文本",
    .of_input = "(原有)",
    .extracted = "提取",
    .value = "值",
    .currency = "币种",
    .speaker = "发言人",
    .time = "发言时间",
    .error = "分析错误",
    .source_sheet = "来源工作表",
    .source_row = "来源行",
    .cell = "单元格",
    .rest_of_text = "后续文字",
    .title = "分析结果汇总",
    .all_rows = "全部",
    .blank_rows = "文本为空",
    .rows_not_run = "未分析",
    .doubtful_rows = "有待核对",
    .failed_rows = "分析失败",
    .overview = "概况",
    .class_name = "类别",
    .subclasses = "(细分)",
    .no_class = "(无类别)",
    .label_name = "提取项",
    .rows = "行数",
    .share = "占比",
    .spans = "出现次数",
    .cause = "原因",
    .more_failures = "其余失败的行请在“分析错误”一列中筛选。",
    .legend = "修改单元格后，本页的数字不会随之更新。黄色单元格有待核对，其置信度低于"};

inline constexpr Wording kEnglish{
    .chinese = false,
    .results = "Results",
    .summary = "Summary",
    .overflow = "Long texts",
    .of_input = "(input)",
    .extracted = "extracted",
    .value = "value",
    .currency = "currency",
    .speaker = "speaker",
    .time = "said at",
    .error = "analysis error",
    .source_sheet = "source sheet",
    .source_row = "source row",
    .cell = "cell",
    .rest_of_text = "rest of the text",
    .title = "Summary of the analysis",
    .all_rows = "All",
    .blank_rows = "Without a text",
    .rows_not_run = "Not analysed",
    .doubtful_rows = "To be checked",
    .failed_rows = "Failed",
    .overview = "Overview",
    .class_name = "Class",
    .subclasses = "(subclasses)",
    .no_class = "(no class)",
    .label_name = "Label",
    .rows = "Rows",
    .share = "Share",
    .spans = "Times found",
    .cause = "Cause",
    .more_failures = "To see the other rows that failed, filter the column \"analysis error\".",
    .legend =
        "These figures do not follow later edits. Yellow cells are to be checked, and have a "
        "confidence below"};

}  // namespace xiyi::report
