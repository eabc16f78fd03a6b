#include "models/tokenizers/saved_tokenizer.h"

#include <ctime>
#include <map>

#include "base/format.h"
#include "models/tokenizers/added_tokens.h"
#include "models/tokenizers/description.h"
#include "models/tokenizers/letters.h"
#include "models/tokenizers/pipeline.h"
#include "support/errors.h"
#include "support/random.h"
#include "support/temporary_folder.h"
#include "text/character_table.h"

namespace xiyi::text {
namespace {

using ::testing::IsEmpty;

struct SavedFolder {
  std::string model_type;
  std::map<std::string, std::string> files;

  SavedFolder With(const std::string& name, std::string bytes) const {
    SavedFolder changed = *this;
    changed.files[name] = std::move(bytes);
    return changed;
  }
  SavedFolder Configured(std::string json) const {
    return With("tokenizer_config.json", std::move(json));
  }

  std::string Compile(bool lower_case = false) const {
    const testing::TemporaryFolder folder;
    for (const auto& [name, bytes] : files) testing::WriteBytes(folder / name, bytes);
    return CompileSavedTokenizer(folder.path(), model_type, lower_case);
  }

  // Each token as "id=source|".
  std::string Tokens(std::string_view text, bool lower_case = false) const {
    const std::string tables = Compile(lower_case);
    std::string shown;
    for (const Token& token : Pipeline(tables).Encode(text)) {
      shown += Formatted("{}={}|", token.id, token.span.In(text));
    }
    return shown;
  }

  // A pair's input, with * after the second text if it has its own type.
  std::string Frame() const {
    const std::string tables = Compile();
    const Pipeline::Template framing = Pipeline(tables).framing();
    const auto list = [](std::span<const int32_t> ids) {
      std::string listed;
      for (const int32_t id : ids) listed += Formatted("({})", id);
      return listed;
    };
    return Formatted("{}A{}B{}{}", list(framing.before), list(framing.between),
                     framing.second_has_own_type ? "*" : "", list(framing.after));
  }
};

SavedFolder BertFolder() {
  return {"bert",
          {{"vocab.txt", "[PAD]\n[UNK]\n[CLS]\n[SEP]\n[MASK]\nun\n##do\n商\n品\nUn\n##品\n,\n"}}};
}

SavedFolder RobertaFolder() {
  return {"roberta",
          {{"vocab.json", R"({"<s>":0,"<pad>":1,"</s>":2,"<unk>":3,"a":4,"b":5,"Ġ":6,"ab":7,
                              "Ġab":8,"Ã":9,"©":10,"<mask>":11})"},
           {"merges.txt", "#version: 0.2\r\na b\r\nĠ ab\r\n"}}};
}

std::string ProtoBytes(int field, std::string_view bytes) {
  std::string encoded(1, static_cast<char>(field << 3 | 2));
  size_t size = bytes.size();
  for (; size >= 0x80; size >>= 7) encoded += static_cast<char>(size | 0x80);
  return encoded.append(1, static_cast<char>(size)).append(bytes);
}

std::string SmallTable() { return CharacterTable({{"㎡", "ab"}, {"e\u0301", "a"}, {"\x7F", ""}}); }

// The first three pieces are the unknown one and two controls.
std::string SentencePieceFile(const std::vector<std::string>& pieces) {
  std::string file;
  for (size_t id = 0; id < pieces.size(); ++id) {
    const float score = id < 3 ? 0 : -2;
    std::string piece = ProtoBytes(1, pieces[id]);
    piece.append("\x15").append(reinterpret_cast<const char*>(&score), sizeof score);
    piece.append(id == 0 ? "\x18\x02" : id < 3 ? "\x18\x03" : "");
    file += ProtoBytes(1, piece);
  }
  return file + ProtoBytes(3, ProtoBytes(2, SmallTable()));
}

SavedFolder XlmRobertaFolder() {
  return {"xlm-roberta",
          {{"sentencepiece.bpe.model",
            SentencePieceFile({"<unk>", "<s>", "</s>", "▁", "a", "b", "▁ab"})}}};
}

SavedFolder DebertaFolder() {
  return {
      "deberta-v2",
      {{"spm.model", SentencePieceFile({"[UNK]", "[CLS]", "[SEP]", "▁", "a", "é", "▁a", ","})}}};
}

constexpr std::string_view kUnigramModel =
    R"({"unk_id":0,"vocab":[["?",0],["▁",-2],["a",-2],["b",-2],["▁a",-2],["a▁b",-1]]})";
constexpr std::string_view kWordPieceModel =
    R"({"unk_token":"?","continuing_subword_prefix":"@","max_input_chars_per_word":3,
        "vocab":{"?":0,"a":1,"@a":2,"é":3,"!":4,"@!":5}})";

// `parts` are more members of tokenizer.json, each followed by a comma.
SavedFolder GenericFolder(std::string_view parts, std::string_view model = kUnigramModel) {
  return {"bert",
          {{"tokenizer.json", Formatted(R"({{{}"model":{}}})", parts, model)},
           {"tokenizer_config.json", R"({"tokenizer_class":"PreTrainedTokenizerFast"})"}}};
}

std::string MetaspacePart(std::string_view options) {
  return Formatted(R"("pre_tokenizer":{{"type":"Metaspace","replacement":"▁",{}}},
                      "added_tokens":[{{"id":6,"content":"|"}}],)",
                   options);
}

std::string TemplatePart(std::string_view single, std::string_view pair) {
  // Each is a run of a letter and its type, where A and B are the texts.
  const auto items = [](std::string_view run) {
    std::string list;
    for (size_t at = 0; at < run.size(); at += 2) {
      list += Formatted(R"({}{{"{}":{{"id":"{}","type_id":{}}}}})", at == 0 ? "" : ",",
                        run[at] < 'a' ? "Sequence" : "SpecialToken", run[at], run[at + 1]);
    }
    return list;
  };
  return Formatted(R"("post_processor":{{"type":"TemplateProcessing","single":[{}],"pair":[{}],
                      "special_tokens":{{"c":{{"ids":[1,2]}},"s":{{"ids":[3]}}}}}},)",
                   items(single), items(pair));
}

TEST(SavedBert, FollowsItsConfiguration) {
  EXPECT_EQ(BertFolder().Tokens("Úndo,商品[SEP]x"), "5=Ún|6=do|11=,|7=商|8=品|3=[SEP]|1=x|");
  EXPECT_EQ(BertFolder().Frame(), "(2)A(3)B*(3)");
  const SavedFolder cased = BertFolder().Configured(R"({"do_lower_case":false})");
  EXPECT_EQ(cased.Tokens("Un Ún"), "9=Un|1=Ún|");
  EXPECT_EQ(cased.Tokens("Un", true), "5=Un|");
  EXPECT_EQ(BertFolder().Configured(R"({"strip_accents":false})").Tokens("Un Ún"), "5=Un|1=Ún|");
  EXPECT_EQ(BertFolder().Configured(R"({"tokenize_chinese_chars":false})").Tokens("商品"),
            "7=商|10=品|");
  EXPECT_EQ(BertFolder().Configured(R"({"split_special_tokens":true})").Tokens("[SEP]"),
            "1=[|1=SEP|1=]|");
}

TEST(SavedBert, TakesOnlyTheVocabularyFromTokenizerJson) {
  const SavedFolder folder =
      GenericFolder(R"("normalizer":{"type":"BertNormalizer","lowercase":false},)",
                    R"({"type":"WordPiece","vocab":{"[UNK]":0,"a":1,"A":2}})")
          .Configured(R"({"tokenizer_class":"BertTokenizerFast"})");
  EXPECT_EQ(folder.Tokens("A"), "1=A|");
}

TEST(SavedBert, ReadsAVocabularySavedOnWindows) {
  const SavedFolder folder = BertFolder()
                                 .With("vocab.txt", "\uFEFF[PAD]\r\n[UNK]\r\n[CLS]\r\n[SEP]\r\nun")
                                 .Configured("\uFEFF{}\r\n");
  EXPECT_EQ(folder.Tokens("[PAD]un[MASK]"), "0=[PAD]|4=un|5=[MASK]|");
}

TEST(SavedBert, KnowsWhichPiecesContinueAWord) {
  const std::string tables = BertFolder().Compile();
  const Pipeline tokenizer(tables);
  ASSERT_EQ(tokenizer.size(), 12);
  for (int32_t id = 0; id < 12; ++id) EXPECT_EQ(tokenizer.ContinuesWord(id), id == 6 || id == 10);
  EXPECT_EQ(Pipeline(RobertaFolder().Compile()).ContinuesWord(4), std::nullopt);
}

TEST(SavedBert, TakesRecentCharactersForUnassignedAsTheReferenceDoes) {
  EXPECT_EQ(BertFolder().Tokens("un\u2E42"), "5=un|1=\u2E42|");
  EXPECT_EQ(BertFolder().Tokens("un\u2E43"), "1=un\u2E43|");
  EXPECT_EQ(BertFolder().Tokens("un\u0898"), "1=un\u0898|");
}

TEST(SavedTokenizer, TheFilesDecideWhenTheClassCannotReadThem) {
  const SavedFolder chinese{"roberta", BertFolder().files};
  EXPECT_EQ(chinese.Tokens("商品"), "7=商|8=品|");
  EXPECT_EQ(chinese.Frame(), "(2)A(3)B*(3)");
  const SavedFolder multilingual = GenericFolder(MetaspacePart(R"("add_prefix_space":true)"))
                                       .Configured(R"({"tokenizer_class":"BertTokenizer"})");
  EXPECT_EQ(multilingual.Tokens("ab"), "4=a|3=b|");
}

TEST(SavedRoberta, TrimsOffsetsAndAddsASpaceAsConfigured) {
  EXPECT_EQ(RobertaFolder().Tokens("ab  abé<mask>"), "7=ab|6=|8=ab|9=é|10=é|11=<mask>|");
  EXPECT_EQ(RobertaFolder().Frame(), "(0)A(2)(2)B(2)");
  EXPECT_EQ(RobertaFolder().Configured(R"({"trim_offsets":false})").Tokens("ab ab"), "7=ab|8= ab|");
  EXPECT_EQ(RobertaFolder().Configured(R"({"add_prefix_space":true})").Tokens("ab ab"),
            "8=ab|8=ab|");
}

TEST(SavedXlmRoberta, ShiftsIdsAndMapsCharacters) {
  EXPECT_EQ(XlmRobertaFolder().Tokens(" ㎡ \n b\x7F"
                                      "e\u0301xy<mask></s>"),
            "7=㎡|4=b|6=b|5=e|3=xy|8=<mask>|2=</s>|");
  EXPECT_EQ(XlmRobertaFolder().Frame(), "(0)A(2)(2)B(2)");
  EXPECT_EQ(XlmRobertaFolder().Configured(R"({"add_prefix_space":false})").Tokens("ab"),
            "5=a|6=b|");
}

TEST(SavedDeberta, MapsCharactersAndJoinsSpaces) {
  EXPECT_EQ(DebertaFolder().Tokens("ae\u0301 \t a,A "), "6=a|4=e|6= a|7=,|0=A|");
  EXPECT_EQ(DebertaFolder().Frame(), "(1)A(2)B*(2)");
  EXPECT_EQ(
      DebertaFolder().Configured(R"({"do_lower_case":true,"split_by_punct":true})").Tokens("a,A"),
      "6=a|3=,|7=,|6=A|");
}

TEST(SavedGeneric, HasMetaspacesVariants) {
  const auto tokens = [](std::string_view options) {
    return GenericFolder(MetaspacePart(options)).Tokens("a b|a");
  };
  EXPECT_EQ(tokens(R"("prepend_scheme":"always")"), "4=a|1= |3=b|6=||4=a|");
  EXPECT_EQ(tokens(R"("prepend_scheme":"first")"), "4=a|1= |3=b|6=||2=a|");
  EXPECT_EQ(tokens(R"("add_prefix_space":false)"), "2=a|1= |3=b|6=||2=a|");
  EXPECT_EQ(tokens(R"("prepend_scheme":"never","split":false)"), "5=a b|6=||2=a|");
}

TEST(SavedGeneric, FollowsAllOfTokenizerJson) {
  const SavedFolder folder = GenericFolder(
      R"("normalizer":{"type":"Sequence","normalizers":[{"type":"NFKC"},{"type":"Strip"},
           {"type":"Replace","pattern":{"Regex":"x+|$"},"content":"!"}]},
         "pre_tokenizer":{"type":"Whitespace"},)",
      kWordPieceModel);
  EXPECT_EQ(folder.Tokens(" ａa aaaa e\u0301xx a "), "1=ａ|2=a|0=aaaa|3=e|4=x|1=a|4=a|");
}

TEST(SavedGeneric, FramesAsItsPostProcessorDoes) {
  const SavedFolder folder = GenericFolder(TemplatePart("c0A0s0", "c0A0s0B1s1"));
  EXPECT_EQ(folder.Frame(), "(1)(2)A(3)B(3)");
  EXPECT_EQ(folder
                .Configured(R"({"tokenizer_class":"TokenizersBackend",
                                "model_input_names":["input_ids","token_type_ids"]})")
                .Frame(),
            "(1)(2)A(3)B*(3)");
  EXPECT_EQ(GenericFolder("").Frame(), "AB");
}

TEST(SavedAddedTokens, KeepTheirRules) {
  const SavedFolder folder = BertFolder().Configured(R"({"added_tokens_decoder":{
      "12":{"content":"COVID"}, "13":{"content":"新词"}, "14":{"content":"<l>","lstrip":true},
      "15":{"content":"<R>","rstrip":true,"normalized":false},
      "100":{"content":"do","single_word":true}}})");
  EXPECT_EQ(folder.Tokens("unCovid新词"), "5=un|12=Covid|13=新词|");
  EXPECT_EQ(folder.Tokens("un  <l> <R>  un<r>"), "5=un|14=  <l>|15=<R>  |5=un|1=<|1=r|1=>|");
  EXPECT_EQ(folder.Tokens("undo,do"), "5=un|6=do|11=,|16=do|");
}

TEST(SavedAddedTokens, AreReadFromOlderFiles) {
  const SavedFolder folder = BertFolder()
                                 .With("added_tokens.json", R"({"b":13,"<E>":12,"c":14})")
                                 .With("special_tokens_map.json",
                                       R"({"sep_token":"<E>","additional_special_tokens":["<F>"],
                                               "mask_token":{"content":"[MASK]","lstrip":true}})");
  EXPECT_EQ(folder.Tokens("B<E><F> [MASK]<e>"), "13=B|12=<E>|15=<F>|4= [MASK]|1=<|1=e|1=>|");
  EXPECT_EQ(folder.Frame(), "(2)A(12)B*(12)");
}

TEST(AddedTokens, FindTheLeftmostAndThenTheLongest) {
  testing::Random random(3);
  const auto word = [&](size_t size) {
    std::string letters(size, 'a');
    for (char& letter : letters) letter = "abc"[random.Below(3)];
    return letters;
  };
  for (int round = 0; round < 500; ++round) {
    std::vector<AddedTokens::Entry> entries(6);
    for (int32_t id = 0; id < 6; ++id) entries[id] = {word(1 + random.Below(5)), {id}};
    const std::string text = word(40);
    std::vector<std::pair<int32_t, size_t>> expected;
    for (size_t at = 0; at < text.size();) {
      size_t longest = 0;
      for (const auto& [content, rule] : entries) {
        if (content.size() <= longest || text.compare(at, content.size(), content) != 0) continue;
        if (longest == 0) expected.emplace_back();
        expected.back() = {rule.id, at};
        longest = content.size();
      }
      at += std::max<size_t>(longest, 1);
    }
    std::string tables;
    AddedTokens::Compile(entries, tables);
    std::string_view unread = tables;
    std::vector<std::pair<int32_t, size_t>> found;
    for (const auto& match : AddedTokens(unread).Find(LettersOf(text))) {
      found.emplace_back(match.id, match.begin);
    }
    ASSERT_EQ(found, expected) << text;
  }
}

TEST(NormalForms, OrderAndComposeMarks) {
  const auto in_form = [](std::string_view text, NormalForm form) {
    return ToUtf8(InNormalForm(LettersOf(text), form, Unicode::kCurrent));
  };
  EXPECT_EQ(in_form("\u1E0B\u0323한ﬁ", {}), "d\u0323\u0307\u1112\u1161\u11ABﬁ");
  EXPECT_EQ(in_form("\u1E0B\u0323\u1112\u1161\u11AB\u0958", {.composed = true}),
            "\u1E0D\u0307한\u0915\u093C");
  EXPECT_EQ(in_form("ﬁｶﾞa\u0305\u0301", {.composed = true, .compatible = true}),
            "fiガa\u0305\u0301");
}

TEST(SavedTokenizer, RefusesByName) {
  const std::vector<std::pair<SavedFolder, std::string>> cases = {
      {{"bert", {}}, "no vocab.txt and no tokenizer.json"},
      {{"mpnet", BertFolder().files}, "the tokenizer of mpnet"},
      {BertFolder().Configured(R"({"tokenizer_class":"BertJapaneseTokenizer"})"), "BertJapanese"},
      {BertFolder().Configured(R"({"do_lower_case":"no"})"), "do_lower_case"},
      {BertFolder().Configured("{"), "tokenizer_config.json"},
      {BertFolder().With("vocab.txt", "a\n"), "lacks [UNK]"},
      {BertFolder().With("vocab.txt", "[UNK]\n\xC9\xCC\n"), "vocab.txt is not UTF-8"},
      {BertFolder().Configured(R"({"added_tokens_decoder":{"12":{"content":" ","rstrip":true}}})"),
       "rstrip"},
      {{"roberta", {{"vocab.json", "{}"}}}, "merges.txt"},
      {DebertaFolder().With("spm.model", DebertaFolder().files["spm.model"].substr(0, 32)),
       "spm.model"},
      {GenericFolder(R"("normalizer":{"type":"Nmt"},)"), "the normalizer Nmt"},
      {GenericFolder(R"("pre_tokenizer":{"type":"UnicodeScripts"},)"), "UnicodeScripts"},
      {GenericFolder(TemplatePart("A0s0", "B0s0A0s0")), "TemplateProcessing"},
      {GenericFolder("", R"({"type":"WordLevel","vocab":{}})"), "WordLevel"},
      {GenericFolder("", R"({"vocab":[["a",0]],"unk_id":0,"byte_fallback":true})"),
       "byte_fallback"},
      {GenericFolder("", R"({"vocab":{},"merges":[]})"), "BPE without a ByteLevel"},
  };
  for (const auto& [folder, cause] : cases) {
    EXPECT_THAT([&] { folder.Compile(); }, testing::FailsWith(ErrorCode::kModel, cause));
  }
}

std::vector<SavedFolder> FolderOfEachKind() {
  const std::string config = R"({"add_prefix_space":true,"added_tokens_decoder":{
      "20":{"content":"hello","lstrip":true,"rstrip":true},"21":{"content":"退","single_word":true}}})";
  return {
      BertFolder().Configured(config), RobertaFolder().Configured(config),
      XlmRobertaFolder().Configured(config), DebertaFolder().Configured(config),
      GenericFolder(MetaspacePart(R"("split":false)") + TemplatePart("A0s0", "A0s0B1s1") +
                    Formatted(R"("normalizer":{},)", PrecompiledNormalizer(SmallTable()).dump()))};
}

TEST(SavedTokenizer, IllFormedTextIsReadAsReplacementCharacters) {
  testing::Random random(4);
  for (const SavedFolder& folder : FolderOfEachKind()) {
    const std::string tables = folder.Compile();
    const Pipeline tokenizer(tables);
    EXPECT_THAT(tokenizer.Encode(""), IsEmpty());
    const auto in_characters = [&](std::string_view text) {
      std::vector<std::array<size_t, 3>> tokens;
      for (const auto& [id, span] : tokenizer.Encode(text)) {
        EXPECT_LE(span.begin, span.end);
        EXPECT_LE(span.end, text.size());
        tokens.push_back({static_cast<size_t>(id), CountCodePoints(text.substr(0, span.begin)),
                          CountCodePoints(text.substr(0, span.end))});
      }
      return tokens;
    };
    for (int round = 0; round < 500; ++round) {
      const std::string text = random.Text(12);
      const auto tokens = in_characters(text);
      ASSERT_EQ(tokens, in_characters(ToValidUtf8(text))) << text;
      ASSERT_TRUE(std::ranges::is_sorted(tokens, {}, [](const auto& token) { return token[2]; }));
    }
  }
}

TEST(SavedTokenizer, DamagedFilesAreRefusedOrGiveTokensInRange) {
  testing::Random random(5);
  for (const SavedFolder& whole : FolderOfEachKind()) {
    for (int round = 0; round < 60; ++round) {
      const auto& [name, bytes] =
          *std::next(whole.files.begin(), static_cast<ptrdiff_t>(random.Below(whole.files.size())));
      try {
        const std::string tables = whole.With(name, random.Damage(bytes, 400)).Compile();
        const Pipeline tokenizer(tables);
        const std::string text = random.Text(12) + "ab undo";
        for (const auto& [id, span] : tokenizer.Encode(text)) {
          ASSERT_LT(static_cast<size_t>(id), tokenizer.size());
          ASSERT_TRUE(span.begin <= span.end && span.end <= text.size());
        }
      } catch (const Error& error) {
        EXPECT_EQ(error.code(), ErrorCode::kModel) << error.what();
      }
    }
  }
}

// Quadratic work on any of these would take minutes.
TEST(SavedTokenizer, LongRunsTakeLinearTime) {
  const std::string run(20'000, 'a');
  std::vector<SavedFolder> folders = FolderOfEachKind();
  folders.push_back(BertFolder().With("added_tokens.json",
                                      Formatted(R"({{"{}b":12,"b{}":13,"a":14}})", run, run)));
  for (const SavedFolder& folder : folders) {
    const std::string tables = folder.Compile();
    for (const std::string_view unit : {"a", " ", "\u0301\u0323", "hello "}) {
      std::string text;
      for (int i = 0; i < 100'000; ++i) text += unit;
      const std::clock_t start = std::clock();
      Pipeline(tables).Encode(text.append("hello"));
      EXPECT_LT(std::clock() - start, 10 * CLOCKS_PER_SEC) << folder.model_type << unit;
    }
  }
}

}  // namespace
}  // namespace xiyi::text
