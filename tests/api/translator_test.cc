#include "xiyi/translator.h"

#include <gmock/gmock.h>

#include <algorithm>

#include "support/errors.h"
#include "support/temporary_folder.h"
#include "support/tiny_decoder.h"

// On a tiny local model, whose words mean nothing.
namespace xiyi {
namespace {

using testing::FailsWith;

class TranslatorTest : public ::testing::Test {
 protected:
  TranslatorTest() { config.threads = 1; }

  testing::TemporaryFolder folder;
  TranslatorConfig config = testing::TinyDecoder().Write(folder / "model");
};

TEST_F(TranslatorTest, ABatchWaitsForRoomAndEqualsEachTextAlone) {
  config.queue_capacity = 2;
  config.max_text_bytes = 100;
  Translator translator(config);
  const std::vector<std::string> texts = {"你好。\n\n再见。\n", std::string(101, 'a'), "",
                                          "Good day", "Thanks"};
  const std::vector<Translation> batch = translator.TranslateBatch(texts, {.target = "fr"});
  EXPECT_EQ(batch[1].error.value().code(), ErrorCode::kLimitExceeded);
  EXPECT_EQ(batch[0].source, "zh");
  EXPECT_GT(batch[0].output_tokens, 0);
  EXPECT_EQ(std::ranges::count(batch[0].text, '\n'), 3);
  for (const size_t index : {0, 2, 3, 4}) {
    std::string streamed;
    const TranslationOptions options{.target = "法语",
                                     .on_text = [&](std::string_view piece) { streamed += piece; }};
    EXPECT_EQ(translator.Submit(texts[index], {.target = "法语"}).get().text, batch[index].text);
    const Translation made = translator.Submit(texts[index], options).get();
    EXPECT_EQ(streamed, made.text);
  }
}

TEST_F(TranslatorTest, WhatItThrowsForAnIncompleteTextHoldsWhatThereIs) {
  Translator translator(config);
  // Random weights do not write so many lines of Thai.
  const std::string text = "早上好。\n今天天气不错。\n我们出去走走。\n晚上见。";
  try {
    translator.Translate(text, "th");
    FAIL() << "nothing was thrown";
  } catch (const IncompleteTranslation& thrown) {
    EXPECT_EQ(thrown.code(), ErrorCode::kIncomplete);
    EXPECT_EQ(thrown.translation().text, translator.Submit(text, {.target = "th"}).get().text);
    EXPECT_FALSE(thrown.translation().notes.empty());
  }
}

TEST_F(TranslatorTest, ThrowsOrReportsAsEachCallPromises) {
  Translator translator(config);
  EXPECT_EQ(translator.Languages().size(), 38);
  EXPECT_THAT([&] { translator.Translate("Hi", "sv"); },
              FailsWith(ErrorCode::kInvalidArgument, "generation 3"));
  EXPECT_THAT([&] { translator.TranslateBatch({"Hi"}, {}); },
              FailsWith(ErrorCode::kInvalidArgument, "target"));
  EXPECT_TRUE(translator.Submit("Hi", {}).get().error);
}

TEST_F(TranslatorTest, MayBeDestroyedWithWorkInFlight) {
  std::string book;
  for (int line = 0; line < 2000; ++line) book += "One more line\n";
  std::future<Translation> unfinished;
  {
    Translator translator(config);
    unfinished = translator.Submit(book, {.target = "zh"});
    EXPECT_GT(translator.Submit("A note", {.target = "zh"}).get().output_tokens, 0);
  }
  EXPECT_EQ(unfinished.get().error.value().code(), ErrorCode::kCancelled);
}

}  // namespace
}  // namespace xiyi
