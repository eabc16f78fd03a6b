#include <algorithm>
#include <cmath>

#include "analysis/heads/framing.h"
#include "analysis/heads/jobs.h"
#include "analysis/heads/projection.h"
#include "analysis/heads/token_reader.h"
#include "analysis/heads/words.h"
#include "analysis/query.h"

namespace xiyi::analysis::heads {
namespace {

// The words that begin among the tokens which a window owns.
struct WindowWords {
  size_t earlier_end = 0;  // Of the last word before them, if it goes on here.
  std::vector<Span> spans;
};

// Joins tagged words, given in the text's order, into entities.
class EntityBuilder {
 public:
  EntityBuilder(const Request& request, std::string_view text) : request_(request), text_(text) {}

  // With a row of logits for each word.
  void Add(const WindowWords& words, nn::Output output) {
    if (open_ != nullptr) span_.end = std::max(span_.end, words.earlier_end);
    for (size_t i = 0; i < words.spans.size(); ++i) {
      AddWord(words.spans[i], output[i].first(request_.tags.size()));
    }
  }

  std::vector<ExtractionResult> Finish() {
    Close();
    const size_t top = request_.options.top;
    if (top > 0 && top < entities_.size()) {
      std::ranges::stable_sort(entities_, std::greater(), &ExtractionResult::confidence);
      entities_.resize(top);
      std::ranges::stable_sort(entities_, {}, &ExtractionResult::start_pos);
    }
    CountCharacters(text_, entities_);
    return std::move(entities_);
  }

 private:
  void AddWord(Span word, std::span<const float> logits) {
    RequireNumbers(logits);
    const auto best = std::ranges::max_element(logits);
    const Tag& tag = request_.tags[best - logits.begin()];
    if (open_ != nullptr && (open_->ends || tag.begins || tag.type != open_->type)) Close();
    if (tag.type.empty()) return;
    span_ = open_ != nullptr ? Span{span_.begin, std::max(span_.end, word.end)} : word;
    open_ = &tag;
    float sum = 0;
    for (const float logit : logits) sum += std::exp(logit - *best);
    probabilities_ += 1 / sum;
    ++words_;
  }

  void Close() {
    if (open_ == nullptr) return;
    const Span span = text::Trim(text_, span_);
    const auto confidence = static_cast<float>(probabilities_ / words_);
    if (!span.empty() && confidence >= request_.options.threshold.value_or(0)) {
      entities_.push_back({.type = open_->type,
                           .text = std::string(span.In(text_)),
                           .confidence = confidence,
                           .start_pos = span.begin,
                           .end_pos = span.end});
    }
    open_ = nullptr;
    probabilities_ = words_ = 0;
  }

  const Request& request_;
  const std::string_view text_;
  std::vector<ExtractionResult> entities_;

  // The entity that the last word is in, if any: that word's tag, and what is known so far.
  const Tag* open_ = nullptr;
  Span span_;
  double probabilities_ = 0;
  double words_ = 0;
};

}  // namespace

scheduling::Job Extract(const Request& request, Input input, Prediction& prediction) {
  const models::FineTunedModel& model = request.model;
  const text::Tokenizer& tokenizer = *model.tokenizer.text;
  TokenReader reader(tokenizer, input.text);
  EntityBuilder entities(request, input.text);
  std::optional<size_t> previous_end;
  for (TokenWindows windows(reader, RoomForText(model)); !windows.done();) {
    const TokenWindow window = windows.Next().value_or(TokenWindow{});
    nn::Sequence sequence = Frame(model, window.tokens);
    WindowWords words;
    for (size_t i = window.owned_begin; i < window.owned_end; ++i) {
      const text::Token token = window.tokens[i];
      if (previous_end && ContinuesWord(tokenizer, input.text, token, *previous_end)) {
        size_t& end = words.spans.empty() ? words.earlier_end : words.spans.back().end;
        end = std::max(end, token.span.end);
      } else {
        words.spans.push_back(token.span);
        sequence.outputs.push_back(
            static_cast<uint32_t>(model.tokenizer.framing.before.size() + i));
      }
      previous_end = token.span.end;
    }
    if (words.spans.empty()) {
      // There is nothing to ask the model, and that may go on for megabytes.
      co_yield scheduling::AwaitSteps();
      entities.Add(words, {});
      if (!windows.done()) co_yield scheduling::NotYet();
      continue;
    }
    Pass pass(&model.encoder, std::move(sequence),
              [&entities, words = std::move(words)](const nn::Sequence&, nn::Output output) {
                entities.Add(words, output);
              });
    co_yield pass;
  }
  co_yield scheduling::AwaitSteps();

  prediction.results = entities.Finish();
  prediction.tokens = FrameSize(model) + reader.count();
}

}  // namespace xiyi::analysis::heads
