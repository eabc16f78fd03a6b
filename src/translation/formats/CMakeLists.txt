xiyi_module(formats
  SOURCES
    format.cc segments.cc
    # Subtitles.
    subtitle_escapes.cc subtitle_gaps.cc subtitle_layout.cc subtitle_parts.cc subtitle_sentences.cc
    subtitles.cc
    # Software strings in gettext's catalogues and in JSON.
    byte_pattern.cc json.cc json_outline.cc message.cc message_accelerator.cc message_choices.cc
    message_directives.cc message_source.cc message_tokens.cc message_writer.cc plural_forms.cc
    po.cc po_header.cc po_syntax.cc prose.cc
    # Software strings in XML.
    android.cc android_text.cc xliff.cc xliff_content.cc xliff_units.cc xml_file.cc
    # Office.
    docx.cc xlsx.cc office/cell_text.cc office/drawing.cc office/formula.cc office/kept_text.cc
    office/language.cc office/package.cc office/part.cc office/runs.cc office/word_format.cc
    office/word_paragraph.cc
  PUBLIC xiyi_markup xiyi_rows
  PRIVATE xiyi_text xiyi_transcripts imported::expat imported::pcre2 imported::zip ICU::uc ZLIB::ZLIB)
