#include "models/tokenizers/added_tokens.h"

#include <algorithm>
#include <ranges>

#include "models/tokenizers/letters.h"
#include "models/tokenizers/tables.h"

namespace xiyi::text {

void AddedTokens::Compile(std::span<const Entry> entries, std::string& tables) {
  std::vector<Rule> rules;
  std::vector<std::string> contents;
  for (const Entry& entry : std::views::reverse(entries)) {  // A trie keeps the last of equals.
    std::vector<Letter> letters = LettersOf(entry.content);
    std::ranges::reverse(letters);
    contents.push_back(ToUtf8(letters));
    rules.push_back(entry.rule);
  }
  const std::vector<Vocabulary::Node> nodes = Vocabulary::Build(contents);
  const Vocabulary trie(nodes);
  std::vector<Link> links(nodes.size());
  std::vector<uint32_t> depths(nodes.size());
  for (uint32_t parent = 0; parent + 1 < nodes.size(); ++parent) {
    for (uint32_t node = nodes[parent].first_child; node < nodes[parent + 1].first_child; ++node) {
      uint32_t fallback = links[parent].fallback;
      while (parent != Vocabulary::kRoot && !trie.Step(fallback, nodes[node].code) &&
             fallback != Vocabulary::kRoot) {
        fallback = links[fallback].fallback;
      }
      depths[node] = depths[parent] + 1;
      links[node] = nodes[node].piece == Vocabulary::kNoPiece
                        ? Link{fallback, links[fallback].longest, links[fallback].length}
                        : Link{fallback, nodes[node].piece, depths[node]};
    }
  }
  AppendArray(rules, tables);
  AppendArray(nodes, tables);
  AppendArray(links, tables);
}

AddedTokens::AddedTokens(std::string_view& tables)
    : rules_(TakeArray<Rule>(tables)),
      reversed_(TakeArray<Vocabulary::Node>(tables, 2)),
      links_(TakeArray<Link>(tables, 2)) {}

std::vector<AddedTokens::Match> AddedTokens::Find(std::span<const Letter> letters) const {
  if (rules_.empty()) return {};
  std::vector<std::pair<size_t, const Link*>> starts;
  uint32_t node = Vocabulary::kRoot;
  for (size_t at = letters.size(); at-- > 0;) {
    while (!reversed_.Step(node, letters[at].code) && node != Vocabulary::kRoot) {
      node = links_[node].fallback;
    }
    if (links_[node].longest != Vocabulary::kNoPiece) starts.emplace_back(at, &links_[node]);
  }

  std::vector<Match> matches;
  size_t searched = 0;
  size_t spaces_end = 0;  // Of the last run that was stripped, so that none is read twice.
  for (const auto& [start, link] : std::views::reverse(starts)) {
    if (start < searched) continue;
    const Rule& rule = rules_[link->longest];
    Match match{rule.id, start, start + link->length};
    searched = match.end;
    const bool in_word = (start > 0 && IsWordCharacter(letters[start - 1].code)) ||
                         (match.end < letters.size() && IsWordCharacter(letters[match.end].code));
    if (rule.stays_text || (rule.single_word && in_word)) continue;
    if (rule.strips_left) {
      const size_t done = matches.empty() ? 0 : matches.back().end;
      match.begin = std::max(match.begin, done);
      while (match.begin > done && IsSpace(letters[match.begin - 1].code)) --match.begin;
    }
    if (rule.strips_right) {
      match.end = std::max(match.end, spaces_end);
      while (match.end < letters.size() && IsSpace(letters[match.end].code)) ++match.end;
      spaces_end = match.end;
    }
    if (match.begin < match.end) matches.push_back(match);
  }
  return matches;
}

}  // namespace xiyi::text
