#include "apps/server/own_models.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <numeric>

namespace xiyi::server {
namespace {

using service::PredictionJob;

bool IsMeantFor(const ModelInfo& model, PredictionJob job) {
  if (model.kind != ModelKind::kSequenceClassifier) return true;
  return (model.labels.size() == 1) == (job == PredictionJob::kRerank);
}

std::string_view VerbOf(Jobs jobs) {
  constexpr std::array kVerbs = {"classify", "find entities", "embed", "rerank"};
  return jobs.size() == 1 ? kVerbs[static_cast<size_t>(jobs[0])] : "answer this";
}

std::string NamesOf(std::span<const OwnModel> models) {
  std::string names;
  for (const OwnModel& model : models) names.append(names.empty() ? "" : ", ") += model->name();
  return names;
}

void TellWhatWasCut(const service::Predictions& made, http::Headers& headers) {
  // Proxies refuse long headers.
  constexpr size_t kMostIndexes = 100;
  size_t count = 0;
  std::string indexes;
  for (size_t i = 0; i < made.each.size(); ++i) {
    if (made.each[i].tokens_cut == 0 || ++count > kMostIndexes) continue;
    indexes.append(count > 1 ? "," : "") += std::to_string(i);
  }
  if (count == 0) return;
  headers.emplace_back("X-Texts-Cut", std::to_string(count));
  headers.emplace_back("X-Texts-Cut-Indexes", std::move(indexes));
}

}  // namespace

std::vector<OwnModel> OwnModels(const Services& services) {
  std::vector<OwnModel> models;
  // A name's versions come in ascending order.
  for (const kserve::Repository::Model& served : services.repository.Serving()) {
    if (!models.empty() && models.back()->name() == served->name()) models.pop_back();
    if (OwnModel own = std::dynamic_pointer_cast<kserve::PredictorServable>(served)) {
      models.push_back(std::move(own));
    }
  }
  return models;
}

std::vector<OwnModel> ModelsFor(const Services& services, Jobs jobs) {
  std::vector<OwnModel> able;
  std::vector<OwnModel> meant;
  for (const OwnModel& model : OwnModels(services)) {
    const auto does = [&](PredictionJob job) { return model->Does(job); };
    const auto suits = [&](PredictionJob job) {
      return does(job) && IsMeantFor(model->info(), job);
    };
    if (std::ranges::any_of(jobs, does)) able.push_back(model);
    if (std::ranges::any_of(jobs, suits)) meant.push_back(model);
  }
  return meant.empty() ? able : meant;
}

OwnModel ChooseModel(const Services& services, const std::string& name, Jobs jobs,
                     UnknownName unknown) {
  const std::vector<OwnModel> all = OwnModels(services);
  const auto named = std::ranges::find(all, name, &kserve::Servable::name);
  if (named != all.end()) return *named;
  const std::vector<OwnModel> able = ModelsFor(services, jobs);
  // A model that is not loaded must not be answered for by another.
  const bool known = !name.empty() && services.repository.Has(name);
  if (able.size() == 1 && (name.empty() || (unknown == UnknownName::kIgnore && !known))) {
    return able[0];
  }
  if (name.empty() && !able.empty()) {
    Invalid("several models can {}, so name one in \"model\": {}", VerbOf(jobs), NamesOf(able));
  }
  std::string message =
      Formatted("this server has no model that can {}; start it with --model", VerbOf(jobs));
  if (!able.empty()) {
    message = Formatted("the models that can {} are: {}", VerbOf(jobs), NamesOf(able));
  } else if (!all.empty()) {
    message += Formatted(". It has: {}", NamesOf(all));
  }
  if (name.empty()) Fail(ErrorCode::kNotFound, "{}", message);
  Fail(ErrorCode::kNotFound, "the model \"{}\" is not served{}; {}", name.substr(0, 100),
       known ? " on this route, or is not loaded" : "", message);
}

void Predict(const HttpCall& call, kserve::PredictorServable& model, service::PredictionCall job,
             kserve::FailedText failed,
             std::function<std::string(const service::Predictions&)> write) {
  job.caller = call.Attach(job.options);
  auto answer = [call, version = model.info().version,
                 write = std::move(write)](service::Predictions made) {
    if (made.error) return call.Send(*made.error);
    const size_t cost = kserve::WritingCost(made);
    call.SendWritten(cost, [version, write, made = std::move(made)] {
      http::Response response{.body = write(made), .headers = {{"X-Model-Version", version}}};
      TellWhatWasCut(made, response.headers);
      return response;
    });
  };
  model.Predict(std::move(job), failed, std::move(answer));
}

void ReadMembers(
    std::string body, const service::Fields& fields,
    const std::function<void(std::string_view key, kserve::json::Value value)>& other) {
  kserve::json::ReadObject(body, body.size(), "the request", [&](kserve::json::Object object) {
    kserve::json::ForEachMember(object, [&](std::string_view key, kserve::json::Value value) {
      const service::Field* field = service::FindField(fields, key);
      field != nullptr ? SetField(*field, value) : other(key, value);
    });
  });
  service::CheckRanges(fields);
}

void CheckCutLength(std::string_view field, size_t length, const ModelInfo& model) {
  if (length >= model.max_tokens) return;
  Invalid("xiyi cuts texts only at the model's own length, so {} must be at least {}", field,
          model.max_tokens);
}

void AppendFloats(std::span<const float> values, std::string& json) {
  // As in "-1.17549435e-38,".
  constexpr size_t kMostBytesEach = 16;
  const size_t start = json.size();
  json.resize(start + values.size() * kMostBytesEach + 2);
  char* next = json.data() + start;
  *next++ = '[';
  for (const float value : values) {
    if (!std::isfinite(value)) Fail(ErrorCode::kInternal, "the model gave {}", value);
    next = std::to_chars(next, next + kMostBytesEach, value).ptr;
    *next++ = ',';
  }
  if (!values.empty()) --next;
  *next++ = ']';
  json.resize(next - json.data());
}

size_t TokensRead(const service::Predictions& made) {
  return std::transform_reduce(made.each.begin(), made.each.end(), size_t{0}, std::plus(),
                               std::mem_fn(&Prediction::tokens));
}

std::vector<size_t> Ranking(const service::Predictions& made) {
  std::vector<size_t> order(made.each.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t i) { return made.each[i].score; });
  return order;
}

float Relevance(float logit) { return 1 / (1 + std::exp(-logit)); }

}  // namespace xiyi::server
