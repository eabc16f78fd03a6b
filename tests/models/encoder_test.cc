// The whole way from a checkpoint, through its pack, to an encoder's output.
#include <cmath>

#include "kernels/each_isa.h"
#include "models/allocations.h"
#include "models/model.h"
#include "models/reference_encoder.h"
#include "support/random.h"
#include "support/temporary_folder.h"

namespace xiyi::testing {
namespace {

using kernels::Device;

// A prefix, labels that cannot see each other and whose positions restart, and a text.
nn::Sequence RandomSequence(Random& random, size_t text_tokens) {
  const auto ids = [&](size_t count) {
    std::vector<int32_t> values(count);
    for (int32_t& id : values) id = static_cast<int32_t>(random.Below(150));
    return values;
  };
  nn::Sequence sequence;
  const nn::TokenRange front = sequence.Append(ids(1 + random.Below(4)), 0);
  std::vector<nn::TokenRange>& labels = sequence.labels;
  labels.resize(random.Below(5));
  for (nn::TokenRange& label : labels) {
    label = sequence.Append(ids(1 + random.Below(9)), static_cast<int32_t>(front.end));
    sequence.Read({label.begin, label.begin + 1});
  }
  const nn::TokenRange text =
      sequence.Append(ids(text_tokens), std::ranges::max(sequence.positions) + 1);
  sequence.Read(text);
  sequence.second_type_begin = text.begin;
  sequence.segments.push_back({front, {{{0, text.end}}}});
  for (const nn::TokenRange label : labels)
    sequence.segments.push_back({label, {front, label, text}});
  sequence.segments.push_back({text, {{{0, text.end}}}});
  return sequence;
}

std::vector<float> Encode(Device& device, const nn::Encoder& encoder,
                          std::span<const nn::Sequence> sequences,
                          nn::LabelStates* known = nullptr) {
  nn::LabelStates fresh;
  std::vector<const nn::Sequence*> batch;
  size_t rows = 0;
  for (const nn::Sequence& sequence : sequences) {
    batch.push_back(&sequence);
    rows += sequence.outputs.size();
  }
  const nn::Output output = nn::Encode(device, encoder, batch, known != nullptr ? *known : fresh);
  return {output.first, output.From(rows).first};
}

TinyModel WithSeparateLayers() {
  TinyModel tiny = TinyModel::Adapted();
  tiny.adapter_metadata["version"] = "2";
  tiny.adapter_metadata["extract_separate_layers"] = "1";
  tiny.adapter_metadata["classify_separate_layers"] = "2";
  return tiny;
}

class EncoderTest : public kernels::EachIsa {
 protected:
  // Calls body(tiny model, part, encoder, precision) for every encoder in both precisions.
  template <typename Body>
  void ForEachEncoder(const Body& body) {
    for (const TinyModel& tiny : {TinyModel::Adapted(), WithSeparateLayers(), TinyModel::Rex()}) {
      const TemporaryFolder folder;
      Config config = tiny.Write(folder.path());
      for (const Precision precision : {Precision::kFp32, Precision::kInt8}) {
        config.precision = precision;
        const models::Model model = models::LoadModel(config, device_);
        if (const auto* adapted = std::get_if<models::AdaptedModel>(&model.weights)) {
          body(tiny, "extract.", adapted->extractor, precision);
          body(tiny, "classify.", adapted->classifier, precision);
        } else {
          body(tiny, "", std::get<models::RexModel>(model.weights).encoder, precision);
        }
      }
    }
  }

  Random random_{5};
};

TEST_P(EncoderTest, AgreesWithThePlainDefinition) {
  ForEachEncoder([&](const TinyModel& tiny, const char* part, const nn::Encoder& encoder,
                     Precision precision) {
    // The longer one reaches past the last bucket.
    for (const size_t tokens : {1, 100}) {
      const nn::Sequence sequence = RandomSequence(random_, tokens);
      const std::vector<float> actual = Encode(device_, encoder, {&sequence, 1});
      double error = 0;
      double size = 0;
      size_t next = 0;
      for (const Vector& row : ReferenceOutputs(tiny, part, sequence)) {
        for (const double expected : row) {
          error += std::pow(actual.at(next++) - expected, 2);
          size += expected * expected;
        }
      }
      EXPECT_EQ(next, actual.size());
      EXPECT_LT(std::sqrt(error / size), precision == Precision::kFp32 ? 1e-5 : 0.05)
          << part << tokens;
    }
  });
}

TEST_P(EncoderTest, GivesTheSameBitsAloneInABatchAndOnAnyThreads) {
  Device one(GetParam(), 1);
  Device five(GetParam(), 5);
  ForEachEncoder([&](const TinyModel&, const char* part, const nn::Encoder& encoder, Precision) {
    std::vector<nn::Sequence> sequences;
    std::vector<float> alone;
    for (const size_t tokens : {7, 1, 70, 16, 33}) {
      sequences.push_back(RandomSequence(random_, tokens));
      std::ranges::copy(Encode(one, encoder, {&sequences.back(), 1}), std::back_inserter(alone));
    }
    EXPECT_TRUE(Encode(five, encoder, sequences) == alone) << part;
  });
}

TEST_P(EncoderTest, KnownLabelsGiveTheSameBitsInBoundedMemory) {
  const TemporaryFolder folder;
  const models::Model model = models::LoadModel(WithSeparateLayers().Write(folder.path()), device_);
  const auto& adapted = std::get<models::AdaptedModel>(model.weights);
  constexpr size_t kLimit = 100'000;
  constexpr size_t kLongestLabels = 4 * 9;
  nn::LabelStates known(kLimit);
  size_t most = 0;
  for (int round = 0; round < 30; ++round) {
    std::vector<nn::Sequence> sequences(2, RandomSequence(random_, 5));
    sequences[1].ids.back() ^= 1;
    // A batch of known and new labels.
    if (!sequences[1].labels.empty()) sequences[1].ids[sequences[1].labels[0].begin] ^= 1;
    for (const nn::Encoder* encoder : {&adapted.extractor, &adapted.classifier}) {
      Encode(device_, *encoder, {sequences.data(), 1}, &known);
      EXPECT_TRUE(Encode(device_, *encoder, sequences, &known) ==
                  Encode(device_, *encoder, sequences));
      most = std::max(most, known.bytes());
    }
  }
  EXPECT_GT(most, kLimit);
  EXPECT_LE(most, kLimit + 2 * kLongestLabels * adapted.extractor.width * sizeof(float));
}

TEST_P(EncoderTest, AWarmPassLeavesTheHeapAlone) {
  ForEachEncoder([&](const TinyModel&, const char* part, const nn::Encoder& encoder, Precision) {
    const nn::Sequence longer = RandomSequence(random_, 90);
    const nn::Sequence shorter = RandomSequence(random_, 9);
    Device device(GetParam(), 3);
    nn::LabelStates known;
    const auto allocations_of = [&](std::initializer_list<const nn::Sequence*> batch) {
      const size_t before = Allocations();
      nn::Encode(device, encoder, batch, known);
      return Allocations() - before;
    };
    EXPECT_GT(allocations_of({&longer, &shorter}), 0);
    allocations_of({&longer, &shorter});  // The arena joins its chunks.
    EXPECT_EQ(allocations_of({&longer, &shorter}), 0) << part;
    EXPECT_EQ(allocations_of({&shorter}), 0) << part;
  });
}

RUN_ON_EACH_ISA(EncoderTest);

}  // namespace
}  // namespace xiyi::testing
