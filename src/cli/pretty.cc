#include "cli/pretty.h"

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <cstdlib>
#include <utility>

#include "base/file.h"
#include "base/format.h"
#include "text/unicode.h"

namespace xiyi::cli {
namespace {

// Select Graphic Rendition parameters.
constexpr std::string_view kBold = "1";
constexpr std::string_view kFaint = "2";
constexpr std::string_view kRed = "31";
constexpr std::string_view kHighlight = "1;4;36";

std::string Styled(std::string_view style, std::string_view text) {
  static const bool colour = [] {
    const char* refused = std::getenv("NO_COLOR");
    return isatty(STDOUT_FILENO) != 0 && (refused == nullptr || *refused == '\0');
  }();
  return colour ? Formatted("\x1b[{}m{}\x1b[0m", style, Printable(text)) : Printable(text);
}

void MarkSpans(const OrderedJson& results, std::vector<bool>& marked) {
  for (const OrderedJson& result : results) {
    for (size_t i = result.value("start", 0U); i < result.value("end", 0U); ++i) marked[i] = true;
    if (result.contains("children")) MarkSpans(result["children"], marked);
  }
}

std::string Highlighted(std::string_view text, const OrderedJson& results) {
  std::vector<bool> marked(text::CountCodePoints(text));
  MarkSpans(results, marked);
  std::string line;
  text::Span run;
  for (size_t i = 0; i < marked.size(); ++i) {
    run.end += text::Decode(text, run.end).size;
    if (i + 1 < marked.size() && marked[i + 1] == marked[i]) continue;
    line += marked[i] ? Styled(kHighlight, run.In(text)) : Printable(run.In(text));
    run.begin = run.end;
  }
  return line;
}

void ListResults(const OrderedJson& results, size_t depth, std::string& out) {
  for (const OrderedJson& result : results) {
    std::string details = Formatted("{:.2f}", result["confidence"].get<double>());
    out += std::string(2 * depth, ' ') + Styled(kBold, result["type"].get<std::string>());
    if (result.contains("text")) {
      out += ": " + Printable(result["text"].get<std::string>());
      details +=
          Formatted("  [{}, {})", result["start"].get<size_t>(), result["end"].get<size_t>());
    }
    out += "  " + Styled(kFaint, details) + "\n";
    if (result.contains("children")) ListResults(result["children"], depth + 1, out);
  }
}

class PrettyWriter final : public rows::Writer {
 public:
  void Write(const rows::Row& row, const OrderedJson& added) override {
    const OrderedJson results = added.value("results", OrderedJson::array());
    std::string out = Highlighted(row.text, results) + "\n";
    ListResults(results, 1, out);
    if (added.contains("error")) {
      out += "  " + Styled(kRed, "error: " + added["error"].get<std::string>()) + "\n";
    } else if (added.contains("ids")) {
      for (size_t i = 0; i < added["ids"].size(); ++i) {
        const auto [start, end] = added["offsets"][i].get<std::pair<size_t, size_t>>();
        out += Formatted("  {:>6}  {}  {}\n", added["ids"][i].get<int>(),
                         Printable(added["tokens"][i].get<std::string>()),
                         Styled(kFaint, Formatted("[{}, {})", start, end)));
      }
    } else if (results.empty()) {
      out += "  " + Styled(kFaint, "no results") + "\n";
    }
    Print(out);
  }

  void Flush() override {}
  bool Finish() override { return true; }
};

void ListLabels(const std::vector<Label>& labels, TaskKind kind, size_t depth, std::string& out) {
  for (const Label& label : labels) {
    out += std::string(2 * depth, ' ') + Styled(kBold, label.name);
    if (label.catch_all) {
      out += "  " + Styled(kFaint, "when no other class fits");
    } else if (!label.description.empty()) {
      out +=
          "  " + Styled(kFaint, (kind == TaskKind::kExtract ? "read as " : "") + label.description);
    }
    out += "\n";
    ListLabels(label.children, kind, depth + 1, out);
  }
}

}  // namespace

std::string Printable(std::string_view text) {
  constexpr char32_t kControlPictures = 0x2400;
  std::string out;
  for (size_t at = 0; at < text.size();) {
    auto [code, size, valid] = text::Decode(text, at);
    const bool carriage_return_of_line = text.substr(at, 2) == "\r\n";
    at += size;
    if (carriage_return_of_line) continue;
    if (code < ' ' && code != '\n' && code != '\t') code += kControlPictures;
    if (code >= 0x7F && code < 0xA0) code = text::kReplacementCharacter;
    text::AppendUtf8(code, out);
  }
  return out;
}

std::unique_ptr<rows::Writer> OpenPrettyWriter() { return std::make_unique<PrettyWriter>(); }

std::string DescribeTask(const Task& task) {
  std::string out = "Extract:\n";
  if (task.kind() == TaskKind::kClassify) {
    out = task.multi() ? "Classify as any of:\n" : "Classify as one of:\n";
  }
  ListLabels(task.labels(), task.kind(), 1, out);
  return out;
}

void Print(std::string_view text) {
  if (std::fwrite(text.data(), 1, text.size(), stdout) != text.size() || std::fflush(stdout) != 0) {
    FailIo("write", "standard output", errno);
  }
}

}  // namespace xiyi::cli
