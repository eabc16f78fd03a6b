#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"

// Reads the parts of a description: a tokenizer in the form of tokenizer.json. What is wrong in one
// is thrown as Error(kModel) or Json::exception.
namespace xiyi::text {

inline constexpr size_t kMaxTokens = 1 << 22;

[[noreturn]] void FailUnimplemented(std::string_view what);

// Null if it is absent.
const Json& Member(const Json& object, const char* name);

// `absent` if it is absent or null.
bool FlagOf(const Json& object, const char* name, bool absent);

std::string_view StringOf(const Json& value);

int32_t IdOf(const Json& value);

// The steps of a normalizer, pre-tokenizer or post-processor, in order. A Sequence has its own
// under `list`.
std::vector<const Json*> StepsOf(const Json& part, const char* list);

// "WordPiece", "Unigram", "BPE" or another. Older files leave it to be told from the members.
std::string_view ModelTypeOf(const Json& model);

// The table of a Precompiled normalizer, and the normalizer that has a table.
std::string CharacterTableOf(const Json& normalizer);
Json PrecompiledNormalizer(std::string_view table);

struct UnigramPieces {
  std::vector<std::string> pieces;
  std::vector<double> scores;
  double unknown_score = 0;
};

UnigramPieces UnigramPiecesOf(const Json& model);

// The lines of vocab.txt or merges.txt, without a BOM or line ends.
std::vector<std::string> LinesOf(std::string_view file);

}  // namespace xiyi::text
