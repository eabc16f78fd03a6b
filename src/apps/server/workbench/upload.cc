#include "apps/server/workbench/upload.h"

#include <algorithm>

namespace xiyi::server {
namespace {

http::Form ReadUploadForm(const HttpCall& call, std::initializer_list<std::string_view> own) {
  constexpr size_t kMaxOptionBytes = 4096;
  const std::string_view type = call.exchange->request.Header("content-type").value_or("");
  if (http::MediaType(type) != "multipart/form-data") Invalid("send multipart/form-data");
  http::Form form = http::ReadForm(type, call.TakeBody());
  for (const auto& [key, value] : form) {
    if (key == "file" || std::ranges::count(own, key) > 0) continue;
    if (key != "name" && key != "column" && key != "sheet" && key != "encoding") {
      Invalid("unknown field \"{}\"; see /openapi.json", key.substr(0, 100));
    }
    if (value.size() > kMaxOptionBytes) {
      Fail(ErrorCode::kLimitExceeded, "{} has more than {} bytes", key, kMaxOptionBytes);
    }
  }
  if (!form.contains("file") || form["name"].empty()) {
    Invalid("give file, and as name what it is called, such as tickets.xlsx");
  }
  return form;
}

}  // namespace

Upload::Upload(const HttpCall& call, std::initializer_list<std::string_view> own_fields)
    : form_(ReadUploadForm(call, own_fields)),
      input_(form_.at("name"), form_.extract("file").mapped()) {
  call.Attach(context_);
}

rows::InputOptions Upload::Options() const {
  rows::InputOptions options = input_.Options();
  options.column = Field("column");
  options.sheet = Field("sheet");
  options.encoding = Field("encoding");
  options.all_sheets = options.sheet.empty();
  options.needs_text = !options.column.empty();
  return options;
}

std::string_view Upload::Field(std::string_view name) const {
  const auto field = form_.find(name);
  return field != form_.end() ? std::string_view(field->second) : "";
}

void Upload::CheckRow(size_t index) const {
  context_.Check();
  if (index < kMaxUploadedRows) return;
  Fail(ErrorCode::kLimitExceeded, "the file has more than {} rows; `xiyi extract` takes any number",
       kMaxUploadedRows);
}

}  // namespace xiyi::server
