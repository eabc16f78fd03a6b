// `xiyi explain`.
#include "apps/cli/answer_forms.h"
#include "apps/cli/inputs.h"
#include "apps/cli/output.h"

namespace xiyi::cli {

Runner SetUpExplain(CLI::App& command) {
  const auto options = std::make_shared<TaskOptions>();
  const auto format = std::make_shared<Format>(Format::kAuto);
  options->AddTo(command, true);
  AddReportFormat(command, *format);
  AddAnalyzerOptions(command);
  return [&command, options, format] {
    RefuseToWriteReadFile(command, Config());
    const std::vector<Question> questions = options->ReadAll(TaskKind::kExtract);
    std::string report = ToJsonLine(service::SchemaOf(questions)) + "\n";
    if (WantsPrettyReport(*format)) {
      report.clear();
      for (const auto& [name, task] : questions) {
        report += (questions.size() > 1 ? "[" + Printable(name) + "] " : "") + Describe(task);
      }
    }
    Print(report);
    return 0;
  };
}

}  // namespace xiyi::cli
