#include "apps/cli/eval_report.h"

#include <map>

#include "apps/cli/answer_forms.h"
#include "apps/cli/console.h"
#include "base/format.h"
#include "base/text/unicode.h"
#include "service/quality/coverage.h"

namespace xiyi::cli {
namespace {

// In reports for people, names come last on a line, so that numbers line up however wide a terminal
// draws them.

// A larger matrix would not fit a screen. The JSON has it all the same.
constexpr size_t kMostMatrixClasses = 30;
constexpr size_t kMostMistakeCharacters = 200;

std::string WithInterval(const OrderedJson& scores, const std::string& key) {
  const auto [low, high] = scores[key + "_interval"].get<std::pair<double, double>>();
  return Formatted("{:.3f} ({:.2f}-{:.2f})", scores[key].get<double>(), low, high);
}

std::string Words(const OrderedJson& value) { return Printable(value.get<std::string>()); }

std::string LabelLine(const OrderedJson& tally, std::string_view name) {
  std::string line =
      Formatted("{:>8} {:>6}", tally["expected"].get<size_t>(), tally["found"].get<size_t>());
  for (const char* measure : {"exact", "overlap"}) {
    if (!tally.contains(measure)) continue;
    const OrderedJson& scores = tally[measure];
    line += Formatted("   {:.3f} {:.3f} {}", scores["precision"].get<double>(),
                      scores["recall"].get<double>(), WithInterval(scores, "f1"));
  }
  return Formatted("{}  {}\n", line, name);
}

std::string LabelTable(const OrderedJson& report) {
  std::string out =
      report.contains("overlap")
          ? "expected  found   P     R     F1, exact           P     R     F1, by overlap\n"
          : "expected  found   P     R     F1\n";
  for (const OrderedJson& tally : report["labels"]) out += LabelLine(tally, Words(tally["label"]));
  return out + LabelLine(report, "all");
}

std::string ConfusionMatrix(const OrderedJson& confusion) {
  std::map<std::string, size_t> numbers;
  for (const auto& truth : confusion.items()) {
    numbers[truth.key()];
    for (const auto& chosen : truth.value().items()) numbers[chosen.key()];
  }
  if (numbers.size() > kMostMatrixClasses) return "";
  std::string out = "\nA row is the true class, and a column the chosen one.\n     ";
  for (size_t count = 0; auto& [name, number] : numbers) {
    number = ++count;
    out += Formatted("{:>5}", Formatted("#{}", number));
  }
  for (const auto& [truth, number] : numbers) {
    out += Formatted("\n{:>5}", Formatted("#{}", number));
    const OrderedJson row = confusion.value(truth, OrderedJson::object());
    for (const auto& [chosen, column] : numbers) {
      out += Formatted("{:>5}", row.contains(chosen) ? row[chosen].dump() : ".");
    }
    out += "  " + (truth.empty() ? "(no class)" : Printable(truth));
  }
  return out + "\n";
}

std::string CalibrationTable(const OrderedJson& calibration) {
  std::string out = Formatted("\nCalibration error {:.3f}\n results  confidence  right\n",
                              calibration["error"].get<double>());
  for (const OrderedJson& bin : calibration["bins"]) {
    out += Formatted("{:>8}  {:>10.2f}  {:>5.2f}\n", bin["results"].get<size_t>(),
                     bin["confidence"].get<double>(), bin["right"].get<double>());
  }
  return out;
}

std::string Opening(const OrderedJson& value) {
  const std::string whole = value.get<std::string>();
  const size_t shown = text::SkipCodePoints(whole, 0, kMostMistakeCharacters);
  return Printable(whole.substr(0, shown)) + (shown < whole.size() ? "…" : "");
}

std::string Mistake(const OrderedJson& mistake) {
  std::string out =
      Formatted("line {}: {}\n", mistake["line"].get<size_t>(), Opening(mistake["text"]));
  for (const char* kind : {"wrong", "missed"}) {
    for (const OrderedJson& entry : mistake[kind]) {
      out += Formatted("  {:<6}  {}", kind, Words(entry["type"]));
      if (entry.contains("text")) out += ": " + Words(entry["text"]);
      if (entry.contains("confidence"))
        out += Formatted("  {:.2f}", entry["confidence"].get<double>());
      out += "\n";
    }
  }
  for (const OrderedJson& near : mistake.value("nearest", OrderedJson::array())) {
    const Example example{near["text"], near["labels"].get<std::vector<std::string>>(),
                          near.contains("model_labelled")};
    out += Formatted("  near    {}\n", Opening(DescribeNear({example, near["similarity"]})));
  }
  return out;
}

std::string Percent(const OrderedJson& share) {
  return Formatted("{:.0f}%", 100 * share.get<double>());
}

std::string DescribeCut(const OrderedJson& point, const OrderedJson& coverage) {
  return Formatted("--threshold {} keeps {} of {} {} ({}), with precision {}",
                   point["threshold"].dump(), point["kept"].get<size_t>(),
                   coverage["total"].get<size_t>(), Words(coverage["unit"]),
                   Percent(point["share"]), WithInterval(point, "precision"));
}

std::string CoverageTable(const OrderedJson& coverage) {
  if (coverage["points"].empty()) return "";
  std::string out = coverage["unit"] == "rows"
                        ? "\n threshold     rows kept  accuracy\n"
                        : "\n threshold  results kept  precision          recall\n";
  for (const OrderedJson& point : coverage["points"]) {
    out +=
        Formatted("{:>10}  {:>7} {:>4}  {}", point["threshold"].dump(), point["kept"].get<size_t>(),
                  Percent(point["share"]), WithInterval(point, "precision"));
    if (point.contains("recall")) out += Formatted("  {:.3f}", point["recall"].get<double>());
    out += "\n";
  }
  const std::string wanted = coverage["target_precision"].dump();
  const OrderedJson& reached = coverage["reached"];
  const OrderedJson& assured = coverage["assured"];
  if (reached.is_null()) {
    return out + Formatted("No threshold that keeps {} or more {} reaches precision {}.\n",
                           quality::Coverage::kFewestKept, Words(coverage["unit"]), wanted);
  }
  out += Formatted("For precision {}: {}.\n", wanted, DescribeCut(reached, coverage));
  if (assured.is_null()) {
    return out +
           Formatted("New rows may fall short: no threshold has its whole interval above {}.\n",
                     wanted);
  }
  if (assured == reached) return out;
  return out + Formatted("With the whole interval above it: {}.\n", DescribeCut(assured, coverage));
}

std::string Answerers(const OrderedJson& report) {
  std::string out;
  if (const size_t left_out = report.value("rows_in_examples", size_t{0}); left_out > 0) {
    out += Formatted("Rows left out because they are labelled examples: {}.\n", left_out);
  }
  if (!report.contains("upstream_share")) return out;
  return out + Formatted("Rows that the upstream answered: {} ({}); unconfirmed: {}.\n",
                         report["answered_by"]["upstream"].get<size_t>(),
                         Percent(report["upstream_share"]), report["unconfirmed"].get<size_t>());
}

}  // namespace

std::string Headline(const OrderedJson& report) {
  if (report.contains("accuracy")) return "accuracy " + WithInterval(report, "accuracy");
  return Formatted("F1 {} exact, {} by overlap", WithInterval(report["exact"], "f1"),
                   WithInterval(report["overlap"], "f1"));
}

std::string DescribeReport(const OrderedJson& report) {
  std::string out = Formatted("Rows: {}; {}. Brackets hold 95% intervals.\n",
                              report["rows"].get<size_t>(), Headline(report));
  if (const auto faulty = report["faulty_rows"].get<size_t>(); faulty > 0) {
    out += Formatted("Rows with a fault: {}.\n", faulty);
  }
  out += Answerers(report) + "\n" + LabelTable(report);
  if (report.contains("confusion")) out += ConfusionMatrix(report["confusion"]);
  out += CalibrationTable(report["calibration"]) + CoverageTable(report["coverage"]);
  if (!report["mistakes"].empty()) out += "\nWorst mistakes\n";
  for (const OrderedJson& mistake : report["mistakes"]) out += Mistake(mistake);
  return out;
}

std::string DescribeTranslationReport(const OrderedJson& report) {
  std::string out = Formatted("Rows: {}; chrF {:.1f}.\n", report["rows"].get<size_t>(),
                              report["chrf"].get<double>());
  for (const auto& [key, caption] :
       {std::pair("terms", "Terms hit"), std::pair("tags", "Rows whose tags needed no mending")}) {
    if (!report.contains(key)) continue;
    const OrderedJson& share = report[key];
    out += Formatted("{}: {} of {}, {}.\n", caption, share["kept"].get<size_t>(),
                     share["expected"].get<size_t>(), WithInterval(share, "rate"));
  }
  for (const auto& note : report["notes"].items()) {
    out += Formatted("Notes of {}: {}.\n", note.key(), note.value().get<size_t>());
  }
  if (const auto faulty = report["faulty_rows"].get<size_t>(); faulty > 0) {
    out += Formatted("Rows with a fault: {}.\n", faulty);
  }
  if (!report["mistakes"].empty()) out += "\nFurthest from their references\n";
  for (const OrderedJson& row : report["mistakes"]) {
    out += Formatted("line {}, chrF {:.1f}: {}\n  translation  {}\n  reference    {}\n",
                     row["line"].get<size_t>(), row["chrf"].get<double>(), Opening(row["text"]),
                     Opening(row["translation"]), Opening(row["reference"]));
  }
  return out;
}

}  // namespace xiyi::cli
