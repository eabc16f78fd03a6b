// Part of kernels.cc: one head of attention over one sequence.

// output (+)= input · strips, for up to kTileRows rows and a whole number of strips.
template <typename Dot>
void MultiplyRows(Rows<const float> input, size_t rows, size_t steps, const Strips& strips,
                  size_t columns, bool add, Rows<float> output) {
  constexpr size_t kUnit = std::min(kTileColumns, kStripColumns);
  const size_t units = columns / kUnit;
  // Equal tiles, as for rows: five strips are 3 + 2, not 4 + 1.
  for (size_t unit = 0, tiles = CeilDiv(columns, kTileColumns); tiles > 0; --tiles) {
    const size_t count = CeilDiv(units - unit, tiles);
    WithConstant<kTileRows>(rows, [&](auto height) HWY_ATTR {
      WithConstant<kTileColumns / kUnit>(count, [&](auto width) HWY_ATTR {
        PlainTile<Dot, height, width * kUnit / kLanes>(input, strips.From(unit * kUnit, 0), steps,
                                                       add, output.From(0, unit * kUnit),
                                                       NoPrefetcher());
      });
    });
    unit += count;
  }
}

// The quantisation scale of `row` in int16.
HWY_INLINE float UnitOf(std::span<const float> row) {
  return std::sqrt(std::max(DotProduct(row, row.data()), 1e-30F)) * (1 / kShortLength);
}

HWY_INLINE Ints LevelsOf(const float* from, float inverse_unit) {
  return NearestInts(hn::Mul(Load(from), Splat(inverse_unit)));
}

// Quantises `row` to int16, two values to each 32-bit word of `to`.
HWY_INLINE void StoreShorts(std::span<const float> row, float unit, float* to) {
  const hn::Rebind<int16_t, IntTag> shorts;
  const hn::Half<FloatTag> words;
  const float inverse = 1 / unit;
  for (size_t i = 0; i < row.size(); i += kLanes) {
    const auto levels = hn::DemoteTo(shorts, LevelsOf(&row[i], inverse));
    hn::StoreU(hn::BitCast(words, levels), words, to + i / 2);
  }
}

// One attention head, in fp32 or, with an int16 Dot, in int16. In int16 each token's q, k and v,
// and each query's weights, have their own scale (`unit`), so that masked tokens cannot affect a
// result.
template <typename Dot, bool kDistances>
class HeadKernel {
 public:
  explicit HeadKernel(const AttentionHead& head)
      : head_(head),
        positions_(head.plan->positions),
        width_(head.width),
        steps_(head.width / kPerWord),
        tokens_{head.qkv, head.qkv_stride},
        layout_(*head.plan, head.width, kDistances),
        origin_((layout_.distance_stride - kStripColumns) / 2),
        by_position_{head.scratch + layout_.by_position, layout_.key_stride},
        by_distance_{head.scratch + layout_.by_distance + origin_, layout_.distance_stride},
        scores_{head.scratch + layout_.scores, layout_.key_stride},
        weights_{head.scratch + layout_.weights, layout_.key_stride},
        key_units_(head.scratch + layout_.key_units),
        value_units_(head.scratch + layout_.value_units) {}

  void Run() const {
    PrefetchTokens(0, kStripColumns);
    for (size_t first = 0; first < positions_.size(); first += kStripColumns) {
      PrepareKeys(first);
      PrepareValues(first);
    }
    Rows<float> output{head_.output, head_.output_stride};
    for (const AttentionPlan::QueryTile& tile : head_.plan->tiles) {
      AttendTile(tile, output);
      output = output.From(tile.queries.size(), 0);
    }
  }

 private:
  static constexpr bool kShorts = !std::is_same_v<Dot, FloatDot>;
  static constexpr size_t kPerWord = kShorts ? 2 : 1;
  static constexpr float kTerms = kDistances ? 3 : 1;  // Of a score.

  static HWY_INLINE Floats LoadSums(const float* from) {
    if constexpr (kShorts) return hn::ConvertTo(kFloat, hn::BitCast(kInt, Load(from)));
    return Load(from);
  }

  // Copies a token's q or k, quantised if the kernel is int16, and returns its scale.
  HWY_INLINE float CopyAsWords(const float* from, float* to) const {
    if constexpr (kShorts) {
      const float unit = UnitOf({from, width_});
      StoreShorts({from, width_}, unit, to);
      return unit;
    }
    for (size_t i = 0; i < width_; i += kLanes) Store(Load(from + i), to + i);
    return 1;
  }

  static const std::byte* Bytes(const float* floats) {
    return reinterpret_cast<const std::byte*>(floats);
  }

  Strips AsStrips(const float* floats) const { return {Bytes(floats), steps_ * kStepBytes}; }

  // Sets to[r][p - position of row r] for each position p of the sequence. The rows' positions
  // lie within [lowest, highest]; only the band of the table that they can reach is multiplied.
  void MultiplyByDistance(Rows<const float> input, size_t rows, int32_t lowest, int32_t highest,
                          const DistanceTable& table, Rows<float> to) const {
    const auto reach = static_cast<ptrdiff_t>(head_.distances.reach);
    const auto begin = -static_cast<ptrdiff_t>(RoundUp(highest, kStripColumns));
    const auto end =
        static_cast<ptrdiff_t>(RoundUp(head_.plan->position_count - lowest, kStripColumns));
    const ptrdiff_t near_begin = std::max(begin, -reach);
    const ptrdiff_t near_end = std::min(end, reach);
    MultiplyRows<Dot>(input, rows, steps_, AsStrips(table.strips).From(near_begin + reach, 0),
                      near_end - near_begin, false, {to.first + near_begin, to.stride});
    for (size_t r = 0; r < rows; ++r) {
      std::fill(to[r] + begin, to[r] + near_begin, to[r][near_begin]);
      std::fill(to[r] + near_end, to[r] + end, to[r][near_end - 1]);
    }
  }

  // A head's rows are too far apart for the hardware prefetcher.
  void PrefetchTokens(size_t first, size_t count) const {
    for (size_t token = first; token < std::min(first + count, positions_.size()); ++token) {
      for (size_t i = 0; i < 3 * width_; i += kStripColumns) {
        __builtin_prefetch(tokens_[token] + i, 0, 2);
      }
    }
  }

  // Lays out one strip of values. Padding repeats the last token, and is masked for every query.
  void PrepareValues(size_t first) const {
    const auto value = [&](size_t token) {
      return tokens_[std::min(token, positions_.size() - 1)] + 2 * width_;
    };
    const size_t end = first + kStripColumns;
    if constexpr (kShorts) {
      for (size_t j = first; j < end; ++j) value_units_[j] = UnitOf({value(j), width_});
    }
    for (size_t j = first; j < end; j += kPerWord) {
      float* to = head_.scratch + layout_.values + j / kPerWord * width_;
      if constexpr (kShorts) {
        const float inverses[] = {1 / value_units_[j], 1 / value_units_[j + 1]};
        for (size_t i = 0; i < width_; i += kLanes) {
          const Ints low = hn::And(LevelsOf(value(j) + i, inverses[0]), hn::Set(kInt, 0xFFFF));
          const Ints high = hn::ShiftLeft<16>(LevelsOf(value(j + 1) + i, inverses[1]));
          Store(hn::BitCast(kFloat, hn::Or(low, high)), to + i);
        }
      } else {
        CopyAsWords(value(j), to);
      }
    }
  }

  // Lays out one strip of keys, padded like the values.
  void PrepareKeys(size_t first) const {
    const size_t count = std::min(kStripColumns, positions_.size() - first);
    Rows<const float> keys = tokens_.From(first, width_);
    if constexpr (kShorts) {
      const Rows<float> words{head_.scratch + layout_.key_words, steps_};
      for (size_t r = 0; r < count; ++r) key_units_[first + r] = CopyAsWords(keys[r], words[r]);
      keys = {words.first, words.stride};
    }
    if constexpr (kDistances) {
      PrepareKeyTerms(keys, first, count);
    } else {
      PrefetchTokens(first + kStripColumns, kStripColumns);
    }

    const float* key_rows[kStripColumns];
    for (size_t r = 0; r < kStripColumns; ++r) key_rows[r] = keys[std::min(r, count - 1)];
    float* strip = head_.scratch + layout_.keys + first * steps_;
    for (size_t r = 0; r < kStripColumns; r += kLanes) {
      for (size_t i = 0; i < steps_; i += kLanes) {
        Transpose(key_rows + r, i, strip + i * kStripColumns + r, kStripColumns);
      }
    }
  }

  // Turns the position terms of a strip of keys into columns of by_position_.
  void PrepareKeyTerms(Rows<const float> keys, size_t first, size_t count) const {
    ForEachRowTile(count, [&](size_t row, size_t rows) HWY_ATTR {
      PrefetchTokens(first + kStripColumns + row, rows);
      const auto [lowest, highest] = std::ranges::minmax(positions_.subspan(first + row, rows));
      MultiplyByDistance(keys.From(row, 0), rows, lowest, highest, head_.distances.queries,
                         by_distance_.From(row, 0));
    });
    const float* term_rows[kStripColumns];
    for (size_t r = 0; r < kStripColumns; ++r) {
      const size_t source = std::min(r, count - 1);
      term_rows[r] = by_distance_[source] - positions_[first + source];
    }
    for (size_t r = 0; r < kStripColumns; r += kLanes) {
      for (size_t p = 0; p < head_.plan->position_count; p += kLanes) {
        Transpose(term_rows + r, p, by_position_[p] + first + r, by_position_.stride);
      }
    }
  }

  // Sets row `r` of weights_ to the query's scores, and returns the largest.
  HWY_INLINE Floats Score(const AttentionPlan::QueryTile& tile, size_t r, float query_unit) const {
    const int32_t position = positions_[tile.queries[r].token];
    const float* scores = scores_[r];
    const float* key_terms = by_position_[kDistances ? position : 0];
    const float* key_units = key_units_;
    float* weights = weights_[r];
    const Floats key_term_unit = Splat(head_.distances.queries.unit);
    const Floats query_term_unit = Splat(query_unit * head_.distances.keys.unit);

    const Floats hidden = Splat(-std::numeric_limits<float>::infinity());
    for (const TokenRange& keys : tile.keys) {
      for (size_t j = keys.begin; j < keys.end; j += kLanes) Store(hidden, weights + j);
    }
    Floats largest = hidden;
    for (const TokenRange& run : tile.queries[r].runs) {
      const float* query_terms =
          by_distance_[r] + (kDistances ? positions_[run.begin] - position : 0);
      for (size_t j = run.begin; j < run.end; j += kLanes, query_terms += kLanes) {
        Floats score = LoadSums(scores + j);
        if constexpr (!kDistances) {
          if constexpr (kShorts)
            score = hn::Mul(hn::Mul(score, Splat(query_unit)), Load(key_units + j));
        } else if constexpr (kShorts) {
          score =
              hn::MulAdd(LoadSums(key_terms + j), key_term_unit, hn::Mul(score, Splat(query_unit)));
          score = hn::MulAdd(LoadSums(query_terms), query_term_unit,
                             hn::Mul(score, Load(key_units + j)));
        } else {
          score = hn::Add(hn::Add(score, Load(key_terms + j)), Load(query_terms));
        }
        if (j + kLanes > run.end) {
          score = hn::IfThenElse(hn::FirstN(kFloat, run.end - j), score, hidden);
        }
        largest = hn::Max(largest, score);
        Store(score, weights + j);
      }
    }
    return hn::MaxOfLanes(kFloat, largest);
  }

  struct WeightSums {
    float plain;
    float in_units;
  };

  // Turns row `r` of weights_ into the softmax's numerators. In int16 they are also multiplied by
  // the values' scales.
  HWY_INLINE WeightSums Exponentiate(const AttentionPlan::QueryTile& tile, size_t r,
                                     Floats largest) const {
    float* weights = weights_[r];
    const float* value_units = value_units_;
    const Floats scale =
        Splat(std::numbers::log2e_v<float> / std::sqrt(kTerms * static_cast<float>(width_)));
    const Floats negligible = Splat(-64.0F);  // Exactly 0 below this: no denormals, and no leaks.
    Floats plain = hn::Zero(kFloat);
    Floats in_units = hn::Zero(kFloat);
    for (const TokenRange& keys : tile.keys) {
      for (size_t j = keys.begin; j < keys.end; j += kLanes) {
        const Floats exponent = hn::Mul(hn::Sub(Load(weights + j), largest), scale);
        Floats weight = hn::IfThenElseZero(hn::Gt(exponent, negligible), Exp2(exponent));
        plain = hn::Add(plain, weight);
        if constexpr (kShorts) {
          weight = hn::Mul(weight, Load(value_units + j));
          in_units = hn::Add(in_units, weight);
        }
        Store(weight, weights + j);
      }
    }
    return {hn::ReduceSum(kFloat, plain), hn::ReduceSum(kFloat, in_units)};
  }

  // Returns the rows that multiply the values, and sets the factor that each product then needs.
  // All rows take each step together, so that the reductions between steps overlap.
  Rows<float> Softmax(const AttentionPlan::QueryTile& tile, const float* query_units,
                      float* factors) const {
    const size_t rows = tile.queries.size();
    Floats largest[kTileRows];
    WeightSums sums[kTileRows];
    for (size_t r = 0; r < rows; ++r) largest[r] = Score(tile, r, query_units[r]);
    for (size_t r = 0; r < rows; ++r) sums[r] = Exponentiate(tile, r, largest[r]);
    for (size_t r = 0; r < rows; ++r) {
      float unit = 1;
      if constexpr (kShorts) {
        // The levels add up to kShortLength, so their product with the values cannot overflow.
        unit = sums[r].in_units * (1 / kShortLength);
        for (const TokenRange& keys : tile.keys) {
          StoreShorts({weights_[r] + keys.begin, weights_[r] + keys.end}, unit,
                      scores_[r] + keys.begin / 2);
        }
      }
      factors[r] = unit / sums[r].plain;
    }
    return kShorts ? scores_ : weights_;
  }

  void AttendTile(const AttentionPlan::QueryTile& tile, Rows<float> output) const {
    const size_t rows = tile.queries.size();
    float* gathered = head_.scratch + layout_.queries;
    float query_units[kTileRows];
    int32_t lowest = std::numeric_limits<int32_t>::max();
    int32_t highest = 0;
    for (size_t r = 0; r < rows; ++r) {
      const uint32_t token = tile.queries[r].token;
      query_units[r] = CopyAsWords(tokens_[token], gathered + r * steps_);
      lowest = std::min(lowest, positions_[token]);
      highest = std::max(highest, positions_[token]);
    }
    const Rows<const float> queries{gathered, steps_};
    if constexpr (kDistances) {
      MultiplyByDistance(queries, rows, lowest, highest, head_.distances.keys, by_distance_);
    }
    for (const TokenRange& keys : tile.keys) {
      MultiplyRows<Dot>(queries, rows, steps_,
                        AsStrips(head_.scratch + layout_.keys).From(keys.begin, 0),
                        keys.end - keys.begin, false, scores_.From(0, keys.begin));
    }

    float factors[kTileRows];
    const Rows<float> weights = Softmax(tile, query_units, factors);

    const Strips values{Bytes(head_.scratch + layout_.values), kStepBytes, width_ * sizeof(float)};
    for (const TokenRange& keys : tile.keys) {
      const size_t begin = keys.begin / kPerWord;
      const size_t end = CeilDiv(std::min<size_t>(keys.end, positions_.size()), kPerWord);
      MultiplyRows<Dot>({weights.first + begin, weights.stride}, rows, end - begin,
                        values.From(0, begin), width_, &keys != tile.keys.data(), output);
    }
    for (size_t r = 0; r < rows; ++r) {
      for (size_t i = 0; i < width_; i += kLanes) {
        Store(hn::Mul(LoadSums(output[r] + i), Splat(factors[r])), output[r] + i);
      }
    }
  }

  const AttentionHead& head_;
  std::span<const int32_t> positions_;
  size_t width_;
  size_t steps_;  // The words of a q or k.
  Rows<const float> tokens_;
  AttentionScratch layout_;
  size_t origin_;
  Rows<float> by_position_;
  Rows<float> by_distance_;  // Points at distance 0, in the middle of its rows.
  Rows<float> scores_;
  Rows<float> weights_;
  float* key_units_;
  float* value_units_;
};

template <typename Shorts>
void Attend(const AttentionHead& head) {
  if (head.distances.reach == 0) {
    if (head.shorts) return HeadKernel<Shorts, false>(head).Run();
    return HeadKernel<FloatDot, false>(head).Run();
  }
  if (head.distances.keys.unit != 0) return HeadKernel<Shorts, true>(head).Run();
  HeadKernel<FloatDot, true>(head).Run();
}
