// The route that reads a user's file, and gives its columns and texts.
#include <algorithm>

#include "apps/server/workbench/upload.h"
#include "base/text/unicode.h"

namespace xiyi::server {
namespace {

// The first rows' cells, cut short, from which a user chooses the columns.
class Preview {
 public:
  void Add(const rows::Row& row) {
    constexpr size_t kRows = 10;
    if (fields_.size() < kRows && !row.fields.empty()) fields_.push_back(row.fields);
  }

  // For JSON, whose rows each have their own.
  std::vector<std::string> Columns() const {
    constexpr size_t kMostColumns = 256;
    std::vector<std::string> columns;
    for (const OrderedJson& fields : fields_) {
      for (const auto& field : fields.items()) {
        if (columns.size() == kMostColumns) break;
        if (std::ranges::count(columns, field.key()) == 0) columns.push_back(field.key());
      }
    }
    return columns;
  }

  OrderedJson Cells(const std::vector<std::string>& columns) const {
    constexpr size_t kCharacters = 200;
    OrderedJson lines = OrderedJson::array();
    for (const OrderedJson& fields : fields_) {
      std::map<std::string_view, const OrderedJson*> by_name;
      for (const auto& field : fields.items()) by_name[field.key()] = &field.value();
      OrderedJson& line = lines.emplace_back(OrderedJson::array());
      for (const std::string& column : columns) {
        const OrderedJson* value = by_name[column];
        std::string cell;
        if (value != nullptr)
          cell = value->is_string() ? value->get<std::string>() : ToJsonLine(*value);
        line.push_back(cell.substr(0, text::SkipCodePoints(cell, 0, kCharacters)));
      }
    }
    return lines;
  }

 private:
  std::vector<OrderedJson> fields_;
};

OrderedJson UploadedRowJson(const rows::Row& row) {
  OrderedJson json = {{"line", row.line}, {"text", row.text}};
  if (!row.source.empty()) json["sheet"] = row.source;
  if (!row.error.empty()) json["error"] = row.error;
  if (!row.warning.empty()) json["warning"] = row.warning;
  return json;
}

std::string DescribeUpload(const Upload& upload, size_t max_bytes) {
  const std::unique_ptr<rows::Reader> reader = rows::OpenReader(upload.Options());
  Preview preview;
  std::string list;
  rows::Row row;
  for (size_t index = 0; reader->Next(row); ++index) {
    upload.CheckRow(index);
    preview.Add(row);
    list.append(index > 0 ? "," : "").append(ToJsonLine(UploadedRowJson(row)));
    // A workbook is compressed, and its rows may all refer to one long string.
    if (list.size() > max_bytes) {
      Fail(ErrorCode::kLimitExceeded, "the file has more than {} bytes of texts", max_bytes);
    }
  }

  std::vector<std::string> names;
  std::vector<std::string> columns;
  for (const std::shared_ptr<const rows::Sheet>& sheet : reader->sheets()) {
    if (!sheet->name.empty() && !sheet->hidden) names.push_back(sheet->name);
    if (columns.empty() && sheet->left_out.empty()) columns = sheet->columns;
  }
  if (reader->columns().empty()) columns = preview.Columns();
  std::string json =
      ToJsonLine({{"sheets", names}, {"columns", columns}, {"preview", preview.Cells(columns)}});
  json.pop_back();
  return json.append(R"(,"rows":[)").append(list).append("]}");
}

}  // namespace

void ReadRows(const HttpCall& call) {
  std::ignore = call.Analyzer();
  call.SendAfterJob(Job::kFile, [call]() -> http::Response {
    return {200, DescribeUpload(Upload(call, {}), 2 * call.services.quotas.limits.max_body_bytes)};
  });
}

}  // namespace xiyi::server
