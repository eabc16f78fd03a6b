xiyi_import(cmark_gfm HEADER cmark-gfm.h LIBRARY cmark-gfm)
xiyi_import(cmark_gfm_extensions HEADER cmark-gfm-extension_api.h LIBRARY cmark-gfm-extensions)
xiyi_import(gumbo HEADER gumbo.h LIBRARY gumbo)
xiyi_import(yaml HEADER yaml.h LIBRARY yaml)
# The tests judge with the same parsers.
add_library(markup_parsers INTERFACE)
target_link_libraries(markup_parsers INTERFACE
  imported::cmark_gfm_extensions imported::cmark_gfm imported::expat imported::gumbo)

xiyi_module(markup
  SOURCES
    answer.cc atoms.cc budget.cc characters.cc document.cc frame.cc run.cc splicer.cc writer.cc
    xml_events.cc xml_reader.cc
    # HTML, and what pages of a site have in common.
    anchors.cc attributes.cc formulas.cc front_matter.cc front_matter_toml.cc front_matter_yaml.cc
    html_reader.cc html_tags.cc html_tree.cc page_scan.cc site.cc slugs.cc template_blocks.cc
    # Markdown.
    foreign.cc markdown_blocks.cc markdown_escapes.cc markdown_fields.cc markdown_inlines.cc
    markdown_mask.cc markdown_pairs.cc markdown_reader.cc markdown_scanner.cc markdown_spans.cc
    markdown_tags.cc markdown_tree.cc markdown_writer.cc pattern.cc signs.cc
  PUBLIC xiyi_base xiyi_text
  PRIVATE markup_parsers imported::boost_headers imported::pcre2 imported::yaml
    utf8proc::utf8proc)
