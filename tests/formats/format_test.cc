#include "translation/formats/format.h"

#include <gmock/gmock.h>

#include "formats/stand_in.h"

namespace xiyi::formats {
namespace {

std::string_view FormatOf(const std::string& name, std::string_view bytes,
                          const FileOptions& options = {}) {
  return SourceFile(name, bytes, options, 1000).format().name;
}

std::string RefusalOf(const std::string& name, std::string_view bytes) {
  try {
    FormatOf(name, bytes);
  } catch (const Error& error) {
    return error.what();
  }
  return "";
}

TEST(Formats, FollowTheExtensionInAnyLetterCase) {
  EXPECT_EQ(FormatOf("a.b/Film.SRT", ""), "srt");
  EXPECT_EQ(FormatOf("page.mdx", ""), "mdx");
  EXPECT_EQ(FormatOf("train.en", "A line."), "text");
  EXPECT_EQ(FormatOf("site.yml", "a: b", {.format = "Text"}), "text");
}

TEST(Formats, OfXmlFollowItsRoot) {
  EXPECT_EQ(FormatOf("a.xml", "<?xml version='1.0'?><!-- <x> --><resources/>"), "android");
  EXPECT_EQ(FormatOf("a.xml", "<!DOCTYPE resources [<!ENTITY a 'b'>]>\n<resources>"), "android");
  EXPECT_EQ(FormatOf("a", "\uFEFF<x:xliff version='2.0'>", {.format = "xml"}), "xliff");
  EXPECT_EQ(FormatOf("a.xml", "<book><resources/></book>"), "xml");
}

TEST(Formats, WithoutAnExtensionFollowTheContent) {
  EXPECT_EQ(FormatOf("-", "WEBVTT\n"), "vtt");
  EXPECT_EQ(FormatOf("-", "1\r\n00:00:01,000 --> 00:00:02,000\r\nHi\r\n"), "srt");
  EXPECT_EQ(FormatOf("-", "# A\nmsgid \"a\"\nmsgstr \"\"\n"), "po");
  EXPECT_EQ(FormatOf("-", "<!DOCTYPE html><p>a"), "html");
  EXPECT_EQ(FormatOf("-", "Steps\nfirst --> second\n"), "text");
}

TEST(Formats, WithoutAReaderAreRefusedByName) {
  using ::testing::HasSubstr;
  EXPECT_THAT(RefusalOf("en.YAML", "a: b"), HasSubstr("YAML"));
  EXPECT_THAT(RefusalOf("index.rst", "Title\n====="), HasSubstr("reStructuredText"));
  EXPECT_THAT(RefusalOf("slides", "PK\3\4"), HasSubstr("zip"));
  EXPECT_THAT(RefusalOf("paper", "%PDF-1.7"), HasSubstr("PDF"));
  EXPECT_THAT(RefusalOf("a.unusual", "<?xml version='1.0'?><a/>"), HasSubstr("XML"));
  EXPECT_THAT(RefusalOf("a.md", std::string(1001, 'a')), HasSubstr("1000 bytes"));
}

TEST(Formats, KeepTheMarkAndItsEncoding) {
  EXPECT_EQ(Translate("a.txt", "\uFEFFab\r\n").bytes, "\uFEFFAB\r\n");
  EXPECT_EQ(Translate("a.txt", {"\xFF\xFE\x61\0b\0", 6}).bytes,
            std::string("\xFF\xFE\x41\0B\0", 6));
  const Trial unchanged{.model = Echo, .options = {.encoding = "gbk"}};
  EXPECT_EQ(Translate("a.txt", "\xC4\xE3\xBA\xC3", unchanged).bytes, "\xC4\xE3\xBA\xC3");
}

TEST(Formats, ReadACatalogueWhoseLinesEndInCr) {
  const std::string made = Translate("a.po", "# Note\rmsgid \"yes\"\rmsgstr \"\"\r").bytes;
  EXPECT_THAT(made, ::testing::EndsWith("msgid \"yes\"\rmsgstr \"YES\"\r"));
}

TEST(Segments, GiveEachTagOfRichTextBackOnce) {
  struct : Answers {
    std::optional<Answer> Find(const markup::Passage& passage, const Origin& /*origin*/) override {
      asked = passage.text;
      return Answer{"<s4/> <s1>deux</s1> <s1>un <s3/>"};
    }
    std::string asked;
  } model;
  const Settings settings{.fits = [](std::string_view /*passage*/) { return true; }};
  const RichText source = {{.text = "one "},    {Kind::kOpen, "["},     {.text = "two"},
                           {Kind::kClose, "]"}, {.text = " \xFF {n} "}, {Kind::kAtom, "*"}};
  std::string written;
  for (const Inline& piece : Segments(settings, model).Translate(source, {}).text) {
    written += piece.text;
  }
  EXPECT_EQ(model.asked, "one <s1>two</s1> <s2/> <s3/> <s4/>");
  EXPECT_THAT(written, ::testing::StartsWith("* [deux]"));
  for (const char mark : std::string("[]*{\xFF")) EXPECT_EQ(std::ranges::count(written, mark), 1);
}

}  // namespace
}  // namespace xiyi::formats
