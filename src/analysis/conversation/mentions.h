#pragma once

#include <string_view>
#include <vector>

#include "analysis/conversation/dialogue.h"
#include "analysis/conversation/people.h"
#include "analysis/query.h"

// What a conversation says several times is one result.
namespace xiyi::analysis::conversation {

// A finding with its descendants. Spans are the dialogue's.
struct Mention {
  Finding finding;
  std::vector<Mention> children{};
};

// The findings of an excerpt that begins at `offset`, with speakers' names as values, in order.
std::vector<Mention> MentionsOf(const std::vector<Finding>& findings, size_t offset,
                                const Dialogue& dialogue, const People& people);

// Leaves the last of a field's equal values, and one mention of each thing that has children, with
// those that it was given last. The mentions are in the dialogue's order.
void MergeRepeats(std::vector<Mention>& mentions, std::string_view dialogue);

}  // namespace xiyi::analysis::conversation
