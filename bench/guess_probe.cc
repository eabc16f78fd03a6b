// guess_probe TOKENIZER.json PAIRS.jsonl FROM TO tells what guessing ahead gains for a lone stream,
// without a model. Each row has a text under FROM and its translation under TO, perhaps with XML
// tags. The source is worded as the engine words it, the translation stands for the model's reply,
// and the real drafter, planner and cost estimate choose each step. Steps are priced from a table.
#include <algorithm>
#include <array>
#include <cmath>
#include <fstream>
#include <iostream>

#include "base/file.h"
#include "base/format.h"
#include "base/json.h"
#include "models/tokenizers/byte_bpe.h"
#include "runtime/generation/drafter.h"
#include "runtime/generation/step_planner.h"
#include "translation/markup/document.h"
#include "translation/prompt.h"
#include "xiyi/translator_config.h"

namespace xiyi {
namespace {

// Milliseconds for a matrix of 2048 by 12288 with that many rows, measured on one core of Zen 3.
using Times = std::array<double, 6>;
constexpr Times kRows = {1, 2, 4, 8, 16, 128};
constexpr auto kFormats = std::to_array<std::pair<std::string_view, Times>>(
    {{"int8", {1.45, 1.45, 1.45, 2.3, 4.5, 35}},
     {"6 bits", {1.03, 1.08, 1.61, 2.62, 4.77, 38}},
     {"4 bits", {0.74, 0.87, 1.41, 2.42, 4.34, 32}}});

double Price(const Times& times, size_t rows) {
  const auto count = static_cast<double>(rows);
  size_t i = 0;
  while (i + 2 < kRows.size() && count > kRows[i + 1]) ++i;
  return std::lerp(times[i], times[i + 1], (count - kRows[i]) / (kRows[i + 1] - kRows[i]));
}

// With each pair of tags as a numbered placeholder. `names` are the tags so far, by number.
std::string Numbered(std::string_view text, std::vector<std::string>& names) {
  std::string numbered;
  std::vector<size_t> open;
  std::vector<std::string> unused = names;
  for (size_t at = text.find('<'); at != text.npos; at = text.find('<')) {
    numbered += text.substr(0, at);
    const std::string name(text.substr(at + 1, text.find('>', at) - at - 1));
    text.remove_prefix(std::min(text.size(), at + name.size() + 2));
    if (name.starts_with('/') && !open.empty()) {
      numbered += Formatted("</s{}>", open.back());
      open.pop_back();
      continue;
    }
    const size_t index = std::ranges::find(unused, name) - unused.begin();
    if (index == unused.size()) names.push_back(unused.emplace_back(name));
    unused[index].clear();
    numbered += Formatted("<s{}>", open.emplace_back(index + 1));
  }
  return numbered.append(text);
}

struct Pair {
  std::vector<int32_t> prompt;
  std::vector<int32_t> reply;
};

// Nothing unless the engine makes one passage of the source, with its tags numbered in the same
// way.
std::optional<Pair> PairOf(const std::string& source, const std::string& reference,
                           const Language& target, const text::ByteBpe& tokenizer) {
  const bool tagged = source.find("</") != source.npos;
  const std::string whole = tagged ? Formatted("<p>{}</p>", source) : source;
  const markup::Document document(whole, tagged ? Markup::kXml : Markup::kText,
                                  [](std::string_view) { return true; });
  std::vector<std::string> names;
  if (document.passages().size() != 1) return std::nullopt;
  const markup::Passage& passage = document.passages().front();
  if (passage.text != (tagged ? Numbered(source, names) : source)) return std::nullopt;
  Pair pair{tokenizer.Ids(translation::Prompt({.generation = translation::Generation::k2,
                                               .target = target,
                                               .chinese = true,
                                               .text = passage.text,
                                               .tagged = passage.tagged})),
            tokenizer.Ids(tagged ? Numbered(reference, names) : reference)};
  // Stand-ins for the special tokens that open and end the reply.
  pair.prompt.push_back(-1);
  pair.reply.push_back(-2);
  return pair;
}

struct Tally {
  double prompts = 0;  // Milliseconds, with each reply's first token.
  double replies = 0;
  size_t guessed = 0;
  size_t accepted = 0;
};

Tally Replay(std::span<const Pair> pairs, const Times& times, size_t draft_tokens) {
  Tally tally;
  generation::StepCosts costs(1);
  generation::AcceptanceRates rates;
  const auto step = [&](size_t rows) {
    costs.Record({rows, rows}, Price(times, rows) / 1000);
    return Price(times, rows);
  };
  for (const auto& [prompt, reply] : pairs) {
    // What all prompts begin with is cached.
    const auto own = std::ranges::mismatch(prompt, pairs.front().prompt).in1;
    tally.prompts += step(own == prompt.end() ? prompt.size() : prompt.end() - own);
    generation::Drafter drafter(prompt, rates);
    drafter.Follow(reply[0]);
    for (size_t made = 1; made < reply.size();) {
      generation::Demand demand{.chances = drafter.Chances(draft_tokens)};
      PlanStep({&demand, 1}, costs, {128, false}, {});
      tally.replies += step(demand.rows);
      const auto guesses = drafter.Draft().first(demand.rows - 1);
      const size_t right =
          std::ranges::mismatch(guesses, std::span(reply).subspan(made)).in1 - guesses.begin();
      tally.guessed += guesses.size();
      tally.accepted += right;
      for (const size_t end = made + right + 1; made < end; ++made) drafter.Follow(reply[made]);
    }
  }
  return tally;
}

void Report(const char* tokenizer_file, const char* pairs_file, const char* from, const char* to) {
  const std::string tables =
      text::ByteBpe::Compile(ReadFile(tokenizer_file, SIZE_MAX), tokenizer_file);
  const text::ByteBpe tokenizer(tables);
  const Language target = translation::TargetLanguage(to, translation::Generation::k2);
  std::vector<Pair> pairs;
  size_t rows = 0;
  std::ifstream file(pairs_file);
  for (std::string line; std::getline(file, line); ++rows) {
    const Json row = Json::parse(line);
    if (auto pair = PairOf(row.at(from), row.at(to), target, tokenizer)) pairs.push_back(*pair);
  }
  if (pairs.empty()) throw std::invalid_argument("there is no pair to replay");
  std::cout << Formatted("{} of {} rows\n", pairs.size(), rows);
  for (const auto& [name, times] : kFormats) {
    const Tally plain = Replay(pairs, times, 0);
    const Tally guessing = Replay(pairs, times, TranslatorConfig().draft_tokens);
    std::cout << Formatted(
        "{}: replies {:.3f} times as fast, {:.3f} with prompts; {} of {} guesses right\n", name,
        plain.replies / guessing.replies,
        (plain.prompts + plain.replies) / (guessing.prompts + guessing.replies), guessing.accepted,
        guessing.guessed);
  }
}

}  // namespace
}  // namespace xiyi

int main(int argc, char** argv) try {
  if (argc != 5) throw std::invalid_argument("usage: guess_probe TOKENIZER PAIRS FROM TO");
  xiyi::Report(argv[1], argv[2], argv[3], argv[4]);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
