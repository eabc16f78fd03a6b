// Part of kernels.cc: one head of attention over one sequence.

// output (+)= input · strips, for up to kTileRows rows and a whole number of strips.
void MultiplyRows(Rows<const float> input, size_t rows, size_t depth, const Strips& strips,
                  size_t columns, bool add, Rows<float> output) {
  constexpr size_t kUnit = std::min(kTileColumns, kStripColumns);
  const size_t units = columns / kUnit;
  // Equal tiles, as for rows: five strips are 3 + 2, not 4 + 1.
  for (size_t unit = 0, tiles = CeilDiv(columns, kTileColumns); tiles > 0; --tiles) {
    const size_t count = CeilDiv(units - unit, tiles);
    WithConstant<kTileRows>(rows, [&](auto height) HWY_ATTR {
      WithConstant<kTileColumns / kUnit>(count, [&](auto width) HWY_ATTR {
        FloatTile<height, width * kUnit / kLanes>(input, strips.From(unit * kUnit, 0), depth, add,
                                                  output.From(0, unit * kUnit), NoPrefetcher());
      });
    });
    unit += count;
  }
}

class HeadKernel {
 public:
  explicit HeadKernel(const AttentionHead& head)
      : head_(head),
        positions_(head.plan->positions),
        width_(head.width),
        tokens_{head.qkv, head.qkv_stride},
        layout_(*head.plan, head.width),
        origin_(static_cast<ptrdiff_t>(RoundUp(head.plan->position_count, kStripColumns))),
        by_position_{head.scratch + layout_.by_position, layout_.key_stride},
        by_distance_{head.scratch + layout_.by_distance + origin_, layout_.distance_stride},
        scores_{head.scratch + layout_.scores, layout_.key_stride},
        weights_{head.scratch + layout_.weights, layout_.key_stride} {}

  void Run() const {
    for (size_t first = 0; first < positions_.size(); first += kStripColumns) PrepareKeys(first);
    Rows<float> output{head_.output, head_.output_stride};
    for (const AttentionPlan::QueryTile& tile : head_.plan->tiles) {
      AttendTile(tile, output);
      output = output.From(tile.queries.size(), 0);
    }
  }

 private:
  static const std::byte* Bytes(const float* floats) {
    return reinterpret_cast<const std::byte*>(floats);
  }

  Strips AsStrips(const float* floats) const { return {Bytes(floats), width_ * kStepBytes}; }

  // Sets to[r][p - position of row r] for each position p of the sequence. The rows' positions
  // lie within [lowest, highest]; only the band of the table that they can reach is multiplied.
  void MultiplyByDistance(Rows<const float> input, size_t rows, int32_t lowest, int32_t highest,
                          const float* table, Rows<float> to) const {
    const auto reach = static_cast<ptrdiff_t>(head_.distances.reach);
    const auto begin = -static_cast<ptrdiff_t>(RoundUp(highest, kStripColumns));
    const auto end =
        static_cast<ptrdiff_t>(RoundUp(head_.plan->position_count - lowest, kStripColumns));
    const ptrdiff_t near_begin = std::max(begin, -reach);
    const ptrdiff_t near_end = std::min(end, reach);
    MultiplyRows(input, rows, width_, AsStrips(table).From(near_begin + reach, 0),
                 near_end - near_begin, false, {to.first + near_begin, to.stride});
    for (size_t r = 0; r < rows; ++r) {
      std::fill(to[r] + begin, to[r] + near_begin, to[r][near_begin]);
      std::fill(to[r] + near_end, to[r] + end, to[r][near_end - 1]);
    }
  }

  // Lays out one strip of keys and values, and turns the keys' position terms into columns of
  // by_position_. Padding repeats the last key; no query gives it any weight.
  void PrepareKeys(size_t first) const {
    const size_t count = std::min(kStripColumns, positions_.size() - first);
    const Rows<const float> keys = tokens_.From(first, width_);
    ForEachRowTile(count, [&](size_t row, size_t rows) HWY_ATTR {
      const auto [lowest, highest] = std::ranges::minmax(positions_.subspan(first + row, rows));
      MultiplyByDistance(keys.From(row, 0), rows, lowest, highest, head_.distances.queries,
                         by_distance_.From(row, 0));
    });

    const float* key_rows[kStripColumns];
    const float* term_rows[kStripColumns];
    float* values = head_.scratch + layout_.values + first * width_;
    for (size_t r = 0; r < kStripColumns; ++r) {
      const size_t source = std::min(r, count - 1);
      key_rows[r] = keys[source];
      term_rows[r] = by_distance_[source] - positions_[first + source];
      for (size_t i = 0; i < width_; i += kLanes) {
        Store(Load(keys[source] + width_ + i), values + r * width_ + i);
      }
    }
    float* strip = head_.scratch + layout_.keys + first * width_;
    for (size_t r = 0; r < kStripColumns; r += kLanes) {
      for (size_t i = 0; i < width_; i += kLanes) {
        Transpose(key_rows + r, i, strip + i * kStripColumns + r, kStripColumns);
      }
      for (size_t p = 0; p < head_.plan->position_count; p += kLanes) {
        Transpose(term_rows + r, p, by_position_[p] + first + r, by_position_.stride);
      }
    }
  }

  // Leaves row `r` of weights_ as the softmax's numerators, and returns their sum.
  float Softmax(const AttentionPlan::QueryTile& tile, size_t r) const {
    const int32_t position = positions_[tile.queries[r].token];
    const float* scores = scores_[r];
    const float* key_terms = by_position_[position];
    float* weights = weights_[r];

    const Floats hidden = Splat(-std::numeric_limits<float>::infinity());
    for (const TokenRange& keys : tile.keys) {
      for (size_t j = keys.begin; j < keys.end; j += kLanes) Store(hidden, weights + j);
    }
    Floats largest = hidden;
    for (const TokenRange& run : tile.queries[r].runs) {
      const float* query_terms = by_distance_[r] + (positions_[run.begin] - position);
      for (size_t j = run.begin; j < run.end; j += kLanes, query_terms += kLanes) {
        Floats score = hn::Add(hn::Add(Load(scores + j), Load(key_terms + j)), Load(query_terms));
        if (j + kLanes > run.end) {
          score = hn::IfThenElse(hn::FirstN(kFloat, run.end - j), score, hidden);
        }
        largest = hn::Max(largest, score);
        Store(score, weights + j);
      }
    }

    largest = hn::MaxOfLanes(kFloat, largest);
    const Floats scale =
        Splat(std::numbers::log2e_v<float> / std::sqrt(3 * static_cast<float>(width_)));
    const Floats negligible = Splat(-64.0F);  // Exactly 0 below this: no denormals, and no leaks.
    Floats sum = hn::Zero(kFloat);
    for (const TokenRange& keys : tile.keys) {
      for (size_t j = keys.begin; j < keys.end; j += kLanes) {
        const Floats exponent = hn::Mul(hn::Sub(Load(weights + j), largest), scale);
        const Floats weight = hn::IfThenElseZero(hn::Gt(exponent, negligible), Exp2(exponent));
        sum = hn::Add(sum, weight);
        Store(weight, weights + j);
      }
    }
    return hn::ReduceSum(kFloat, sum);
  }

  void AttendTile(const AttentionPlan::QueryTile& tile, Rows<float> output) const {
    const size_t rows = tile.queries.size();
    float* gathered = head_.scratch + layout_.queries;
    int32_t lowest = std::numeric_limits<int32_t>::max();
    int32_t highest = 0;
    for (size_t r = 0; r < rows; ++r) {
      const uint32_t token = tile.queries[r].token;
      for (size_t i = 0; i < width_; i += kLanes) {
        Store(Load(tokens_[token] + i), gathered + r * width_ + i);
      }
      lowest = std::min(lowest, positions_[token]);
      highest = std::max(highest, positions_[token]);
    }
    const Rows<const float> queries{gathered, width_};
    MultiplyByDistance(queries, rows, lowest, highest, head_.distances.keys, by_distance_);
    for (const TokenRange& keys : tile.keys) {
      MultiplyRows(queries, rows, width_,
                   AsStrips(head_.scratch + layout_.keys).From(keys.begin, 0),
                   keys.end - keys.begin, false, scores_.From(0, keys.begin));
    }

    float sums[kTileRows];
    for (size_t r = 0; r < rows; ++r) sums[r] = Softmax(tile, r);

    const Strips values{Bytes(head_.scratch + layout_.values), kStepBytes, width_ * sizeof(float)};
    for (const TokenRange& keys : tile.keys) {
      const size_t depth = std::min<size_t>(keys.end, positions_.size()) - keys.begin;
      MultiplyRows({weights_.first + keys.begin, weights_.stride}, rows, depth,
                   values.From(0, keys.begin), width_, &keys != tile.keys.data(), output);
    }
    for (size_t r = 0; r < rows; ++r) {
      const Floats inverse = Splat(1 / sums[r]);
      for (size_t i = 0; i < width_; i += kLanes) {
        Store(hn::Mul(Load(output[r] + i), inverse), output[r] + i);
      }
    }
  }

  const AttentionHead& head_;
  std::span<const int32_t> positions_;
  size_t width_;
  Rows<const float> tokens_;
  AttentionScratch layout_;
  ptrdiff_t origin_;
  Rows<float> by_position_;
  Rows<float> by_distance_;  // Points at distance 0, in the middle of its rows.
  Rows<float> scores_;
  Rows<float> weights_;
};

void Attend(const AttentionHead& head) { HeadKernel(head).Run(); }
