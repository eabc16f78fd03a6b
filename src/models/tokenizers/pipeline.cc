#include "models/tokenizers/pipeline.h"

#include <algorithm>
#include <ranges>
#include <variant>

#include "models/tokenizers/added_tokens.h"
#include "models/tokenizers/byte_bpe.h"
#include "models/tokenizers/letters.h"
#include "models/tokenizers/normalizer.h"
#include "models/tokenizers/pipeline_tables.h"
#include "models/tokenizers/pre_tokenizer.h"
#include "models/tokenizers/tables.h"
#include "models/tokenizers/unigram.h"
#include "models/tokenizers/word_piece.h"

namespace xiyi::text {
namespace {

using PipelineModel = std::variant<WordPiece, Unigram, ByteBpe>;

PipelineModel TakeModel(const PipelineSettings& settings, std::string_view& rest) {
  if (settings.model == PipelineSettings::kByteBpe) return ByteBpe(TakeBytes(rest));
  const Vocabulary vocabulary(TakeArray<Vocabulary::Node>(rest, 2));
  if (settings.model == PipelineSettings::kUnigram) {
    return Unigram(CharacterMap({}), vocabulary, TakeArray<double>(rest), settings.unknown);
  }
  return WordPiece(vocabulary, {.unknown_id = static_cast<int32_t>(settings.unknown.id)},
                   TakeBytes(rest), settings.longest_word);
}

// How many characters at each end of a token are spaces.
struct Margins {
  size_t leading;
  size_t trailing;
};

template <typename Range, typename Predicate>
Margins MarginsOf(const Range& token, Predicate is_space) {
  return {static_cast<size_t>(std::ranges::find_if_not(token, is_space) - token.begin()),
          static_cast<size_t>(std::find_if_not(token.rbegin(), token.rend(), is_space) -
                              token.rbegin())};
}

// The library moves a span's ends by the token's spaces, whatever the text has there.
Span WithoutMargins(std::string_view text, Span span, Margins margins) {
  text = text.substr(0, span.end);
  span.begin = SkipCodePoints(text, span.begin, margins.leading);
  if (margins.trailing == 0) return span;
  const size_t length = CountCodePoints(span.In(text));
  const bool too_early =
      SkipCodePoints(text, 0, margins.trailing - 1) == text.size();  // It would end before 0.
  if (too_early) return span;
  return {span.begin,
          SkipCodePoints(text, span.begin, length - std::min(length, margins.trailing))};
}

}  // namespace

struct Pipeline::Parts {
  explicit Parts(std::string_view rest)
      : settings(TakeArray<PipelineSettings>(rest, 1).front()),
        framing{TakeArray<int32_t>(rest), TakeArray<int32_t>(rest), TakeArray<int32_t>(rest),
                settings.second_has_own_type != 0},
        normalizer(rest),
        added_as_written(rest),
        added_as_normalized(rest),
        pre_tokenizer(rest),
        model(TakeModel(settings, rest)) {}

  void Trim(std::string_view text, Margins margins, bool first, Token& token) const {
    if (settings.keeps_first_space && margins.leading == 1 && (first || token.span.begin == 0)) {
      margins.leading = 0;
    }
    token.span = WithoutMargins(text, token.span, margins);
  }

  // Appends the added tokens in `letters`, and calls `encode` on what lies between them.
  template <typename Function>
  void EncodeAround(const AddedTokens& added, std::string_view text,
                    std::span<const Letter> letters, std::vector<Token>& tokens,
                    const Function& encode) const {
    size_t done = 0;
    for (const auto& [id, begin, end] : added.Find(letters)) {
      if (begin > done) encode(letters.subspan(done, begin - done));
      tokens.push_back({id, {letters[begin].source.begin, letters[end - 1].source.end}});
      if (settings.trims_offsets) {
        const auto is_space = [](const Letter& letter) {
          return letter.code == U'Ġ' || IsSpace(letter.code);
        };
        Trim(text, MarginsOf(letters.subspan(begin, end - begin), is_space), tokens.size() == 1,
             tokens.back());
      }
      done = end;
    }
    if (done < letters.size()) encode(letters.subspan(done));
  }

  void EncodeWord(std::string_view text, std::span<const Letter> word,
                  std::vector<Token>& tokens) const {
    if (const auto* pieces = std::get_if<WordPiece>(&model))
      return pieces->EncodeWord(word, tokens);
    if (const auto* unigram = std::get_if<Unigram>(&model))
      return unigram->EncodeWord(word, tokens);
    const auto& bpe = std::get<ByteBpe>(model);
    std::vector<Token> found = bpe.Encode(ToUtf8(word));
    PlaceInSource(word, found);
    for (Token& token : found) {
      if (settings.trims_offsets) {
        const auto is_space = [](char byte) { return byte == ' '; };
        Trim(text, MarginsOf(bpe.BytesOf(token.id), is_space), tokens.empty(), token);
      }
      tokens.push_back(token);
    }
  }

  const PipelineSettings& settings;
  Template framing;
  Normalizer normalizer;
  AddedTokens added_as_written;
  AddedTokens added_as_normalized;
  PreTokenizer pre_tokenizer;  // ByteBpe has its own, so that this has no steps.
  PipelineModel model;
};

Pipeline::Pipeline(std::string_view tables) : parts_(std::make_shared<Parts>(tables)) {}

size_t Pipeline::size() const { return parts_->settings.ids; }

Pipeline::Template Pipeline::framing() const { return parts_->framing; }

std::vector<Token> Pipeline::Encode(std::string_view text) const {
  const Parts& parts = *parts_;
  std::vector<Token> tokens;
  const PreTokenizer::Receiver encode_word = [&](std::span<const Letter> word) {
    parts.EncodeWord(text, word, tokens);
  };
  const auto encode_normalized = [&](std::span<const Letter> letters) {
    parts.pre_tokenizer.Split(letters, encode_word);
  };
  const auto encode_written = [&](std::span<const Letter> written) {
    std::vector<Letter> letters(written.begin(), written.end());
    parts.normalizer.Apply(letters);
    parts.EncodeAround(parts.added_as_normalized, text, letters, tokens, encode_normalized);
  };
  parts.EncodeAround(parts.added_as_written, text, LettersOf(text), tokens, encode_written);
  return tokens;
}

std::optional<bool> Pipeline::ContinuesWord(int32_t id) const {
  // To transformers' pipeline an unknown token always begins a word.
  const PipelineSettings& settings = parts_->settings;
  if (settings.model == PipelineSettings::kUnigram && id == settings.unknown.id) return false;
  return std::visit([id](const Tokenizer& model) { return model.ContinuesWord(id); },
                    parts_->model);
}

}  // namespace xiyi::text
