#pragma once

#include <array>
#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "files/rows/reader.h"
#include "service/quality/statistics.h"
#include "xiyi/translator.h"

// Rows that come with a reference translation, and their scores. docs/quality.md gives the
// formats.
namespace xiyi::quality {

struct ParallelRow {
  size_t line = 0;
  std::string source;
  std::string reference;
  TranslationOptions options;  // With the row's own terms and markup.
  std::vector<Term> terms{};   // Those that occur in `source`.
  bool tagged = false;         // Whether the model is shown any tag.
};

// The names that a column of references in `target` may have, by preference.
std::vector<std::string> ReferenceColumns(std::string_view target);

// `row.text` is the reference. `source_column` overrules the usual names. Without `written_in`, a
// source that has a closing or empty tag is XML. Throws Error for a faulty row.
ParallelRow ReadParallel(const rows::Row& row, const TranslationOptions& options,
                         std::string_view source_column, std::optional<Markup> written_in);

// A corpus's chrF with sacrebleu's defaults: character n-grams up to 6, no white space, letter case
// kept, and recall weighted by a beta of 2.
class Chrf {
 public:
  Chrf() = default;
  Chrf(std::string_view translation, std::string_view reference);

  Chrf& operator+=(const Chrf& other);

  // From 0 to 100.
  double score() const;

 private:
  struct Counts {
    size_t made = 0;
    size_t expected = 0;
    size_t matched = 0;
  };

  std::array<Counts, 6> orders_{};
};

class TranslationScores {
 public:
  // `mistakes` is how many of the worst rows the report shows.
  explicit TranslationScores(size_t mistakes) : most_mistakes_(mistakes) {}

  // A translation that failed counts as an empty one.
  void Add(const ParallelRow& row, const Translation& made);

  // docs/quality.md gives its keys.
  OrderedJson Report() const;

 private:
  struct Share {
    void Add(size_t row_kept, size_t row_expected);
    OrderedJson Report() const;

    size_t kept = 0;
    size_t expected = 0;
    Ratio ratio;
  };

  size_t most_mistakes_;
  size_t rows_ = 0;
  Chrf chrf_;
  Share terms_;
  Share tags_;
  std::map<std::string, size_t> notes_;
  std::multimap<double, OrderedJson> mistakes_;  // By chrF.
};

}  // namespace xiyi::quality
