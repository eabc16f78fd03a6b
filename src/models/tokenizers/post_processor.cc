#include "models/tokenizers/post_processor.h"

#include <algorithm>

#include "base/error.h"
#include "models/tokenizers/description.h"

namespace xiyi::text {
namespace {

// A template, cut at its texts.
struct TemplateRuns {
  std::vector<std::vector<int32_t>> ids{1};
  std::string texts;       // Such as "AB".
  int64_t first_type = 0;  // The largest before the second text.
  std::vector<int64_t> second_types;
};

TemplateRuns RunsOf(const Json& processor, const char* name) {
  TemplateRuns runs;
  for (const Json& item : processor.at(name)) {
    const bool text = item.contains("Sequence");
    const Json& part = item.at(text ? "Sequence" : "SpecialToken");
    const std::string id(StringOf(part.at("id")));
    if (text) {
      runs.texts += id;
      runs.ids.emplace_back();
    } else {
      for (const Json& value : processor.at("special_tokens").at(id).at("ids")) {
        runs.ids.back().push_back(IdOf(value));
      }
    }
    const auto type = part.at("type_id").get<int64_t>();
    if (runs.ids.size() < 3) {
      runs.first_type = std::max(runs.first_type, type);
    } else {
      runs.second_types.push_back(type);
    }
  }
  return runs;
}

void ReadTemplate(const Json& step, bool gives_types, PostProcessor& result) {
  const TemplateRuns single = RunsOf(step, "single");
  const TemplateRuns pair = RunsOf(step, "pair");
  if (single.texts != "A" || pair.texts != "AB" || single.ids.front() != pair.ids.front() ||
      single.ids.back() != pair.ids.back()) {
    FailUnimplemented("a TemplateProcessing whose pair does not begin and end as one text does");
  }
  const auto [least, most] = std::ranges::minmax(pair.second_types);
  if (gives_types &&
      (single.first_type != 0 || pair.first_type != 0 || least != most || most > 1)) {
    FailUnimplemented("a TemplateProcessing with type ids other than 0 and then 1");
  }
  result.before = pair.ids[0];
  result.between = pair.ids[1];
  result.after = pair.ids[2];
  result.second_has_own_type = most == 1;
}

}  // namespace

PostProcessor ReadPostProcessor(const Json& description, bool gives_types,
                                const std::function<int32_t(std::string_view)>& id_of) {
  PostProcessor result;
  result.second_has_own_type = true;
  bool framed = false;
  for (const Json* step : StepsOf(description, "processors")) {
    const std::string_view type = StringOf(step->at("type"));
    const bool roberta = type == "RobertaProcessing";
    if ((roberta || type == "ByteLevel") && FlagOf(*step, "trim_offsets", true)) {
      if (result.trims_offsets) FailUnimplemented("two post-processors that trim offsets");
      result.trims_offsets = true;
      result.keeps_first_space = FlagOf(*step, "add_prefix_space", true);
    }
    if (type == "ByteLevel") continue;
    if (framed) FailUnimplemented("two post-processors that add tokens");
    framed = true;
    if (type == "TemplateProcessing") {
      ReadTemplate(*step, gives_types, result);
    } else if (roberta || type == "BertProcessing") {
      const auto id = [&](const Json& token) {
        return token.size() == 1 ? id_of(StringOf(token.at(0))) : IdOf(token.at(1));
      };
      result.before = {id(step->at("cls"))};
      result.after = {id(step->at("sep"))};
      result.between.assign(roberta ? 2 : 1, result.after.front());
      result.second_has_own_type = !roberta;
    } else {
      FailUnimplemented(Formatted("the post-processor {}", type));
    }
  }
  result.second_has_own_type &= gives_types;
  return result;
}

}  // namespace xiyi::text
