xiyi_module(formats
  SOURCES
    format.cc prose.cc segments.cc xml_file.cc
    messages/accelerator.cc messages/choices.cc messages/directives.cc
    messages/message.cc messages/plural_forms.cc messages/source.cc messages/tokens.cc
    messages/writer.cc
    gettext/header.cc gettext/reader.cc gettext/syntax.cc
    json/outline.cc json/reader.cc
    android/reader.cc android/text.cc
    xliff/content.cc xliff/reader.cc xliff/units.cc
    subtitles/escapes.cc subtitles/gaps.cc subtitles/layout.cc subtitles/parts.cc
    subtitles/reader.cc subtitles/sentences.cc
    office/cell_text.cc office/docx.cc office/drawing.cc office/formula.cc office/kept_text.cc
    office/language.cc office/package.cc office/part.cc office/runs.cc office/word_format.cc
    office/word_paragraph.cc office/xlsx.cc
  PUBLIC xiyi_markup xiyi_rows
  PRIVATE xiyi_text xiyi_transcripts imported::expat imported::zip ICU::uc ZLIB::ZLIB)
# GCC takes the value of an empty std::optional for uninitialised.
target_compile_options(xiyi_formats PRIVATE $<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>)
