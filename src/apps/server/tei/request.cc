#include "apps/server/tei/request.h"

#include "apps/server/http/encoding.h"
#include "apps/server/own_models.h"
#include "service/options.h"

namespace xiyi::server {
namespace {

namespace json = kserve::json;

std::string_view TeiText(json::Value value) {
  if (value.type().value() == json::Type::number) Invalid("inputs holds token ids; send text");
  return json::String(value, "each text of inputs");
}

void ReadTeiInputs(json::Value given, TeiRequest& request) {
  using Form = TeiRequest::Form;
  if (request.form != Form::kAbsent) Invalid("inputs is given twice");
  if (IsString(given)) {
    request.form = Form::kString;
    return AddText(TeiText(given), request.inputs);
  }
  for (json::Value item : json::Expect(given.get_array(), "inputs", "a string or an array")) {
    const Form form = item.type().value() == json::Type::array ? Form::kLists : Form::kStrings;
    if (std::exchange(request.form, form) != form && !request.inputs.empty()) {
      Invalid("inputs must hold only strings, or only arrays");
    }
    if (form == Form::kStrings) {
      AddText(TeiText(item), request.inputs);
      continue;
    }
    size_t count = 0;
    for (json::Value text : item.get_array()) {
      AddText(TeiText(text), ++count == 1 ? request.inputs : request.pairs);
    }
    if (count < 1 || count > 2) Invalid("each array in inputs must hold a text or a pair");
    request.pairs.resize(request.inputs.size());
  }
}

void ReadTeiParameter(std::string_view key, json::Value value, TeiRequest& request) {
  if (key == "top_k") {
    request.top_k = Whole(value, key, 1, INT32_MAX);
  } else if (key == "function_to_apply") {
    Scoring* scoring = &request.function_to_apply.emplace();
    SetField({key, service::Field::Choice(scoring, {"softmax", "sigmoid", "none"})}, value);
  } else if (key == "aggregation_strategy") {
    if (json::String(value, key) != "first") Invalid("xiyi's only {} is first", key);
  } else if (key == "truncate" || key == "truncation") {
    SetField({key, &request.options.truncate}, value);
  } else {
    RefuseUnlessUnused(key, value);
  }
}

}  // namespace

TeiRequest ReadTeiRequest(const HttpCall& call) {
  enum class Side { kRight, kLeft };
  TeiRequest request;
  PredictOptions& options = request.options;
  options.normalize = true;
  options.truncate = call.services.auto_truncate;
  Side side = Side::kRight;
  const service::Fields fields = {
      {"model", &request.model},
      {"truncate", &options.truncate},
      {"truncation_direction", service::Field::Choice(&side, {"right", "left"})},
      {"normalize", &options.normalize},
      {"prompt_name", &options.prompt_name},
      {"dimensions", &options.dimensions, {0, INT32_MAX}},
      {"raw_scores", &options.raw_scores},
      {"return_text", &request.return_text}};
  ReadMembers(call.TakeBody(),
              fields + service::CallFieldsOf(options, call.exchange->request.received),
              [&](std::string_view key, json::Value value) {
                if (key == "inputs") {
                  ReadTeiInputs(value, request);
                } else if (key == "query") {
                  request.query = json::String(value, key);
                } else if (key == "texts") {
                  request.texts = ReadTexts(value, key);
                } else if (key == "parameters") {
                  request.has_parameters = true;
                  json::ForEachMember(json::Expect(value.get_object(), key, "an object"),
                                      [&](std::string_view name, json::Value parameter) {
                                        ReadTeiParameter(name, parameter, request);
                                      });
                }
              });
  if (side == Side::kLeft && options.truncate) {
    Invalid("truncation_direction left is not supported by xiyi, which cuts a text's end");
  }
  if (!call.model.empty()) request.model = http::PercentDecode(call.model);
  return request;
}

}  // namespace xiyi::server
