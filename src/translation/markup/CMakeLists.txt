xiyi_import(cmark_gfm HEADER cmark-gfm.h LIBRARY cmark-gfm)
xiyi_import(cmark_gfm_extensions HEADER cmark-gfm-extension_api.h LIBRARY cmark-gfm-extensions)
xiyi_import(expat HEADER expat.h LIBRARY expat)
xiyi_import(gumbo HEADER gumbo.h LIBRARY gumbo)
# The tests judge with the same parsers.
add_library(markup_parsers INTERFACE)
target_link_libraries(markup_parsers INTERFACE
  imported::cmark_gfm_extensions imported::cmark_gfm imported::expat imported::gumbo)

xiyi_module(markup
  SOURCES answer.cc atoms.cc budget.cc characters.cc document.cc foreign.cc frame.cc html_reader.cc
    markdown_inlines.cc markdown_reader.cc markdown_tree.cc markdown_writer.cc run.cc writer.cc
    xml_reader.cc
  PUBLIC xiyi_base xiyi_text
  PRIVATE markup_parsers imported::pcre2 utf8proc::utf8proc)
