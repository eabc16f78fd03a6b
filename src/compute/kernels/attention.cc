#include "compute/kernels/attention.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <utility>
#include <vector>

#include "compute/kernels/kernels.h"

namespace xiyi::kernels {
namespace {

// Collects ranges in the arena. `emit_all` is called twice, first to count them.
template <typename EmitAll>
std::span<const TokenRange> Collect(Arena& arena, const EmitAll& emit_all) {
  size_t count = 0;
  emit_all([&](TokenRange /*range*/) { ++count; });
  TokenRange* ranges = arena.Allocate<TokenRange>(count);
  emit_all([next = ranges](TokenRange range) mutable { *next++ = range; });
  return {ranges, count};
}

std::span<const TokenRange> RunsOf(const Segment& segment, std::span<const int32_t> positions,
                                   Arena& arena) {
  return Collect(arena, [&](auto emit) {
    for (const TokenRange& keys : segment.keys) {
      for (uint32_t begin = keys.begin, end = begin + 1; end <= keys.end; ++end) {
        if (end < keys.end && positions[end] == positions[end - 1] + 1) continue;
        emit({std::exchange(begin, end), end});
      }
    }
  });
}

std::span<const TokenRange> StripsSeenBy(std::span<const AttentionPlan::Query> queries,
                                         std::span<bool> seen, Arena& arena) {
  std::ranges::fill(seen, false);
  for (const AttentionPlan::Query& query : queries) {
    for (const TokenRange& run : query.runs) {
      std::fill(seen.data() + run.begin / kStripColumns,
                seen.data() + CeilDiv(run.end, kStripColumns), true);
    }
  }
  return Collect(arena, [&](auto emit) {
    const auto token = [&](auto strip) {
      return static_cast<uint32_t>((strip - seen.begin()) * kStripColumns);
    };
    for (auto begin = std::ranges::find(seen, true); begin != seen.end();) {
      const auto end = std::find(begin, seen.end(), false);
      emit({token(begin), token(end)});
      begin = std::find(end, seen.end(), true);
    }
  });
}

}  // namespace

AttentionPlan PlanAttention(std::span<const int32_t> positions, std::span<const Segment> segments,
                            std::span<const uint32_t> queries, Arena& arena) {
  const std::span planned(arena.Allocate<AttentionPlan::Query>(queries.size()), queries.size());
  size_t next = 0;
  for (const Segment& segment : segments) {
    if (next == queries.size() || queries[next] >= segment.tokens.end) continue;
    const std::span<const TokenRange> runs = RunsOf(segment, positions, arena);
    for (; next < queries.size() && queries[next] < segment.tokens.end; ++next) {
      planned[next] = {queries[next], runs};
    }
  }

  const size_t strips = CeilDiv(positions.size(), kStripColumns);
  const std::span seen(arena.Allocate<bool>(strips), strips);
  const size_t count = CeilDiv(queries.size(), kTileRows);
  auto* tiles = arena.Allocate<AttentionPlan::QueryTile>(count);
  for (size_t tile = 0; tile < count; ++tile) {
    const size_t begin = tile * queries.size() / count;
    const auto members = planned.subspan(begin, (tile + 1) * queries.size() / count - begin);
    tiles[tile] = {members, StripsSeenBy(members, seen, arena)};
  }
  return {positions, static_cast<size_t>(std::ranges::max(positions)) + 1, {tiles, count}};
}

AttentionScratch::AttentionScratch(const AttentionPlan& plan, size_t width, bool with_distances)
    : size(0) {
  const size_t tokens = RoundUp(plan.positions.size(), kStripColumns);
  const size_t positions = with_distances ? RoundUp(plan.position_count, kStripColumns) : 0;
  // The last vector of a run may reach one strip past a row's end.
  key_stride = tokens + kStripColumns;
  distance_stride = 2 * positions + kStripColumns;
  const auto take = [&](size_t floats) { return std::exchange(size, size + floats); };
  keys = take(tokens * width);
  values = take(tokens * width);
  by_position = take(positions * key_stride);
  by_distance = take(kStripColumns * distance_stride);
  queries = take(kTileRows * width);
  scores = take(kTileRows * key_stride);
  weights = take(kTileRows * key_stride);
  key_words = take(kStripColumns * width);
  key_units = take(key_stride);
  value_units = take(key_stride);
}

float NarrowDistances(std::span<const float> strips, size_t width, std::span<float> narrowed) {
  std::vector<float> squares(strips.size() / width);
  for (size_t i = 0; i < strips.size(); ++i) {
    const size_t strip = i / (width * kStripColumns);
    squares[strip * kStripColumns + i % kStripColumns] += strips[i] * strips[i];
  }
  const float unit = std::max(std::sqrt(std::ranges::max(squares)), 1e-15F) / kShortLength;
  const auto level = [&](size_t i) { return static_cast<int16_t>(std::lrint(strips[i] / unit)); };
  for (size_t word = 0; word < narrowed.size(); ++word) {
    const size_t first = 2 * word - word % kStripColumns;
    const std::array pair = {level(first), level(first + kStripColumns)};
    std::memcpy(&narrowed[word], &pair, sizeof pair);
  }
  return unit;
}

}  // namespace xiyi::kernels
