// The route that gives a user's file back as a workbook, with the answers that the client holds.
#include <algorithm>

#include "apps/server/workbench/upload.h"
#include "service/report/report.h"

namespace xiyi::server {
namespace {

constexpr std::string_view kWorkbookType =
    "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

std::vector<report::ReportTask> ReadReportTasks(std::string_view json) {
  constexpr size_t kMostTasks = 100;
  constexpr size_t kMostBytes = 4 << 20;
  if (json.size() > kMostBytes) {
    Fail(ErrorCode::kLimitExceeded, "tasks has more than {} bytes", kMostBytes);
  }
  const Json entries = ParseJson(json, "tasks", ErrorCode::kInvalidArgument);
  if (!entries.is_array() || entries.empty() || entries.size() > kMostTasks) {
    Invalid(R"(tasks must be an array of 1 to {} objects with "name" and "schema")", kMostTasks);
  }
  std::vector<report::ReportTask> tasks;
  tasks.reserve(entries.size());
  for (const Json& entry : entries) {
    const std::string name = entry.at("name");
    if (name.empty() || std::ranges::count(tasks, name, &report::ReportTask::name) > 0) {
      Invalid("each of tasks needs a name of its own");
    }
    // Only the whole form keeps its labels' order in any JSON library.
    const Json& schema = entry.at("schema");
    if (!schema.contains("labels")) Invalid("a schema must be as /v1/explain gives it");
    tasks.push_back({name, Task::FromSchema(schema.dump())});
  }
  return tasks;
}

// Takes the first line of `lines`, which must be about `row`.
report::RowAnswers TakeAnswers(std::string_view& lines, const rows::Row& row) {
  constexpr size_t kMaxLineBytes = 1 << 20;
  const std::string_view line = lines.substr(0, lines.find('\n'));
  lines.remove_prefix(std::min(lines.size(), line.size() + 1));
  if (line.empty()) Invalid("answers has fewer lines than the file has rows");
  if (line.size() > kMaxLineBytes) {
    Fail(ErrorCode::kLimitExceeded, "a line of answers has more than {} bytes", kMaxLineBytes);
  }
  auto json = ParseJson<OrderedJson>(line, "a line of answers", ErrorCode::kInvalidArgument);
  if (json.at("line") != row.line) {
    Invalid("answers has line {} where the file has line {}", json["line"].dump().substr(0, 20),
            row.line);
  }
  report::RowAnswers answers;
  if (json.contains("tasks")) answers.json["tasks"] = std::move(json["tasks"]);
  if (json.contains("corrections")) json["corrections"].get_to(answers.corrections);
  return answers;
}

std::string WorkbookOf(const Upload& upload, size_t max_bytes) try {
  std::string_view lines = upload.Field("answers");
  const report::Report wanted{.tasks = ReadReportTasks(upload.Field("tasks")),
                              .open_input =
                                  [&] {
                                    rows::InputOptions options = upload.Options();
                                    options.as_stored = true;
                                    return rows::OpenReader(options);
                                  },
                              .answers_of =
                                  [&](size_t index, const rows::Row& row) {
                                    upload.CheckRow(index);
                                    return TakeAnswers(lines, row);
                                  }};
  const std::unique_ptr<File> file = rows::CreateTemporaryFile();
  const std::string path = Formatted("/proc/self/fd/{}", file->descriptor());
  report::WriteWorkbook(wanted, path);
  if (!lines.empty()) Invalid("answers has more lines than the file has rows");
  if (file->Size() > max_bytes) {
    Fail(ErrorCode::kLimitExceeded, "the workbook is longer than four times --max-body-bytes");
  }
  return ReadFile(path, max_bytes);
} catch (const Json::exception& error) {
  Invalid("tasks or answers is not as /openapi.json describes it: {}", error.what());
}

}  // namespace

void WriteWorkbook(const HttpCall& call) {
  std::ignore = call.Analyzer();
  call.SendAfterJob(Job::kFile, [call]() -> http::Response {
    const Upload upload(call, {"tasks", "answers"});
    return {200, WorkbookOf(upload, 4 * call.services.quotas.limits.max_body_bytes), kWorkbookType};
  });
}

}  // namespace xiyi::server
