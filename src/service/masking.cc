#include "service/masking.h"

#include <algorithm>
#include <array>
#include <ranges>

#include "analysis/masking/replacement.h"
#include "base/error.h"
#include "service/options.h"

namespace xiyi::service {
namespace {

constexpr std::array<std::string_view, 11> kMaskKindNames = {
    "name",  "address", "mobile", "phone",       "id_number", "bank_card",
    "email", "url",     "plate",  "credit_code", "account"};
constexpr std::array<std::string_view, 3> kMaskStyleNames = {"type", "partial", "pseudonym"};

// From an array of names, or a string of them with commas between.
std::vector<MaskKind> MaskKindsFromJson(std::string_view json) {
  Json names = ParseJson(json, "kinds", ErrorCode::kInvalidArgument);
  if (names.is_null()) return {};
  if (names.is_string()) {
    const std::string list = std::exchange(names, Json::array());
    for (const auto name : std::views::split(list, ',')) {
      names.push_back(text::Trim({name.begin(), name.end()}));
    }
  }
  if (!names.is_array() || names.empty()) Invalid("kinds must list at least one kind");
  std::vector<MaskKind> kinds;
  for (const Json& name : names) {
    const Field::Choice choice(&kinds.emplace_back(),
                               {kMaskKindNames.begin(), kMaskKindNames.end()});
    Field{"", choice}.SetJson(ToJsonLine(name), "each of the kinds");
  }
  std::ranges::sort(kinds);
  kinds.erase(std::ranges::unique(kinds).begin(), kinds.end());
  return kinds;
}

// They pass through admission and the metrics like any others, and cost the model nothing. A text
// that is too long stays, to be refused as in any other call.
Texts BlankTexts(const Texts& texts, size_t max_bytes) {
  std::vector<std::optional<std::string>> blank(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) {
    const std::optional<std::string_view> text = texts[i];
    if (text) blank[i].emplace(text->size() > max_bytes ? *text : std::string_view());
  }
  return Texts(std::move(blank));
}

}  // namespace

AnalysisCall Masking::CallFor(const AnalysisService& analyzer, const Caller& caller) const {
  const Options given = masking::ModelOptions(options);
  return {masking::NeedsModel(options.kinds) ? texts : BlankTexts(texts, analyzer.max_text_bytes()),
          analyzer.Bind(masking::ModelTask(), given), given, caller};
}

Masked Masking::Of(const Analyses& analyses, size_t index) const try {
  const Outcome& outcome = analyses.outcomes.at(index);
  if (outcome.error) return {.error = outcome.error};
  const std::string_view text = texts[index].value();
  return masking::Replace(text, masking::Detect(text, outcome.results, options.kinds),
                          options.style);
} catch (...) {
  return {.error = CurrentError()};
}

Masked Masking::OfWhole(const Analyses& analyses) const try {
  std::string whole;
  whole.reserve(texts.bytes());
  std::vector<ExtractionResult> proposed;
  for (size_t i = 0; i < texts.size(); ++i) {
    const Outcome& outcome = analyses.outcomes.at(i);
    if (outcome.error) return {.error = outcome.error};
    for (ExtractionResult result : outcome.results) {
      result.start_pos += whole.size();
      result.end_pos += whole.size();
      proposed.push_back(std::move(result));
    }
    whole += texts[i].value();
  }
  return masking::Replace(whole, masking::Detect(whole, proposed, options.kinds), options.style);
} catch (...) {
  return {.error = CurrentError()};
}

std::vector<Masked> Masking::Run(AnalysisService& analyzer) const {
  const Analyses analyses = analyzer.Run(CallFor(analyzer));
  std::vector<Masked> all;
  all.reserve(texts.size());
  for (size_t i = 0; i < texts.size(); ++i) all.push_back(Of(analyses, i));
  return all;
}

Masked Masking::RunOne(AnalysisService& analyzer) const {
  Masked masked = std::move(Run(analyzer).front());
  if (masked.error) throw Error(*masked.error);
  return masked;
}

Texts CutAtLineEnds(std::string_view text, size_t max_bytes) {
  constexpr size_t kBytesOfAPiece = 32 << 10;
  const size_t most = std::min(max_bytes, kBytesOfAPiece);
  std::vector<std::optional<std::string>> pieces;
  while (text.size() > most) {
    size_t last = text.substr(0, most).find_last_of("\r\n");
    if (last == std::string_view::npos) last = text.find_first_of("\r\n", most);
    if (last == std::string_view::npos) break;
    pieces.emplace_back(std::string(text.substr(0, last + 1)));
    text.remove_prefix(last + 1);
  }
  if (!text.empty() || pieces.empty()) pieces.emplace_back(std::string(text));
  return Texts(std::move(pieces));
}

// clang-format off
Fields FieldsOf(MaskOptions& options) {
  constexpr size_t kMaxKindsBytes = 4096;
  const auto set_kinds = [&options](std::string_view json) { options.kinds = MaskKindsFromJson(json); };
  return {
      {"style", Field::Choice(&options.style, {kMaskStyleNames.begin(), kMaskStyleNames.end()}), {},
       "--style", "As [手机号], 138****5678 or [手机号1]. Default: type"},
      {"kinds", Field::Raw{set_kinds, kMaxKindsBytes}, {}, "--kinds",
       "Some of name, address, mobile, phone, id_number, bank_card, email, url, plate, credit_code "
       "and account, with commas between. Default: all"},
      {"threshold", &options.threshold, {0, 1}, "--threshold",
       "Hide the model's names and addresses from this confidence. Default: 0.2"},
  };
}
// clang-format on

MaskOptions MaskOptionsFromJson(std::string_view json) {
  MaskOptions options;
  const Fields fields = FieldsOf(options) + CallFieldsOf(options);
  SetFields(fields, json, "the options");
  CheckRanges(fields);
  return options;
}

std::string_view NameOf(MaskKind kind) { return kMaskKindNames.at(static_cast<size_t>(kind)); }

std::string_view NameOf(MaskStyle style) { return kMaskStyleNames.at(static_cast<size_t>(style)); }

OrderedJson MaskedJson(const Masked& masked) {
  if (masked.error) return {{"error", masked.error->what()}};
  OrderedJson spans = OrderedJson::array();
  for (const MaskedSpan& span : masked.spans) {
    spans.push_back(
        {{"type", NameOf(span.kind)}, {"start", span.start_char}, {"end", span.end_char}});
  }
  return {{"masked", masked.text}, {"spans", std::move(spans)}};
}

}  // namespace xiyi::service
