// The routes that tell how good a classification is, and what it lacks.
#include "service/review.h"

#include "apps/server/handlers.h"
#include "apps/server/native/request.h"
#include "service/options.h"
#include "service/quality/statistics.h"

namespace xiyi::server {
namespace {

struct ReviewRequest {
  explicit ReviewRequest(const HttpCall& call)
      : texts(ReadTextsRequest(call.TakeBody(),
                               service::Fields{ExamplesField(options)} +
                                   service::CallFieldsOf(options, call.exchange->request.received),
                               &spec, Also::kNothing)),
        caller(call.Attach(options)) {}

  service::TaskSpec spec{.kind = TaskKind::kClassify};
  Options options;
  TextsRequest texts;
  service::Caller caller;
};

OrderedJson VerdictsJson(const std::vector<std::optional<bool>>& verdicts) {
  OrderedJson list = OrderedJson::array();
  for (const std::optional<bool> right : verdicts) {
    list.push_back(right ? OrderedJson(*right) : OrderedJson());
  }
  return list;
}

}  // namespace

void EstimateAccuracy(const HttpCall& call) {
  service::AnalysisService& analyzer = call.Analyzer();
  ReviewRequest request(call);
  if (request.texts.one || request.texts.many) Invalid("give the rows as examples, not as texts");
  call.SendAfterJob(Job::kModel, [&analyzer, request = std::move(request)]() -> http::Response {
    const service::Judged judged =
        service::CrossValidate(analyzer, request.spec, request.options, request.caller);
    quality::Ratio accuracy;
    for (const std::optional<bool> right : judged.right) {
      if (right) accuracy.AddRow(*right ? 1 : 0, 1);
    }
    if (std::ranges::none_of(judged.right, &std::optional<bool>::has_value)) {
      Invalid("no example has a label by which it can be judged");
    }
    return {200, ToJsonLine({{"accuracy", quality::Rounded(accuracy.value())},
                             {"accuracy_interval", quality::Bounds(accuracy)},
                             {"right", VerdictsJson(judged.right)},
                             {"right_unaided", VerdictsJson(judged.unaided)}})};
  });
}

void FindGroups(const HttpCall& call) {
  service::AnalysisService& analyzer = call.Analyzer();
  ReviewRequest request(call);
  if (!request.texts.many) Invalid("give texts");
  call.SendAfterJob(Job::kModel, [&analyzer, request = std::move(request)]() -> http::Response {
    std::vector<std::string> texts;
    texts.reserve(request.texts.texts.size());
    for (const std::optional<std::string>& text : request.texts.texts) {
      if (!text) throw service::NotAString();
      texts.push_back(*text);
    }
    OrderedJson groups = OrderedJson::array();
    for (const auto& [rows, words] :
         service::GroupTexts(analyzer, request.spec, texts, request.options)) {
      groups.push_back({{"rows", rows}, {"words", words}});
    }
    return {200, ToJsonLine({{"groups", std::move(groups)}})};
  });
}

}  // namespace xiyi::server
