#include "markup/judge.h"

#include <cmark-gfm-extension_api.h>
#include <expat.h>
#include <gumbo.h>

#include <algorithm>
#include <cstdlib>
#include <vector>

#include "base/text/bom.h"

extern "C" void cmark_gfm_core_extensions_ensure_registered();  // NOLINT(*-identifier-naming)

namespace xiyi::markup {
namespace {

bool IsIn(const std::string& name, std::string_view list) {
  return list.find(' ' + name + ' ') != list.npos;
}

class Tree {
 public:
  void Open(const std::string& name, const std::string& attributes) {
    open_.push_back({name, '<' + name + attributes + '>'});
    code_ += IsIn(name, kCode);
  }

  void Close() {
    Element element = std::move(open_.back());
    open_.pop_back();
    code_ -= IsIn(element.name, kCode);
    element.Settle();
    element.structure += "</>";
    if (IsIn(element.name, kBlocks)) {
      open_.back().Settle();
      open_.back().structure += element.structure;
      text_ += '\n';
    } else {
      open_.back().inlines.push_back(element.structure);
    }
  }

  void Text(std::string_view text) { (code_ > 0 ? open_.back().structure : text_) += text; }
  void Comment(const std::string& text) { open_.back().inlines.push_back("<!" + text + '>'); }

  Parsed Finish() {
    open_.back().Settle();
    return {open_.back().structure, text_};
  }

 private:
  static constexpr std::string_view kCode = " code pre script style ";
  static constexpr std::string_view kBlocks =
      " html head title body p div h1 h2 h3 h4 h5 h6 ul ol li table thead tbody tr td th pre hr br "
      "blockquote section item string step ";

  struct Element {
    std::string name;
    std::string structure;
    std::vector<std::string> inlines = {};

    void Settle() {
      std::ranges::sort(inlines);
      for (const std::string& child : inlines) structure += child;
      inlines.clear();
    }
  };

  std::vector<Element> open_{1};
  std::string text_;
  int code_ = 0;
};

void AddAll(const GumboVector& children, Tree& tree) {
  for (size_t i = 0; i < children.length; ++i) {
    const GumboNode& node = *static_cast<const GumboNode*>(children.data[i]);
    if (node.type == GUMBO_NODE_COMMENT) {
      tree.Comment(node.v.text.text);
    } else if (node.type != GUMBO_NODE_ELEMENT && node.type != GUMBO_NODE_TEMPLATE) {
      tree.Text(node.v.text.text);
    } else {
      const GumboElement& element = node.v.element;
      std::string attributes;
      for (size_t j = 0; j < element.attributes.length; ++j) {
        const auto* attribute = static_cast<const GumboAttribute*>(element.attributes.data[j]);
        const bool words = IsIn(attribute->name, " alt title ");
        attributes.append(" ").append(attribute->name).append("=");
        if (words) tree.Text(attribute->value);
        if (!words) attributes += attribute->value;
      }
      tree.Open(gumbo_normalized_tagname(element.tag), attributes);
      AddAll(element.children, tree);
      tree.Close();
    }
  }
}

Parsed JudgeHtml(std::string_view html) {
  GumboOptions options = kGumboDefaultOptions;
  options.max_errors = 0;
  GumboOutput* output = gumbo_parse_with_options(&options, html.data(), html.size());
  Tree tree;
  AddAll(output->document->v.document.children, tree);
  gumbo_destroy_output(&options, output);
  return tree.Finish();
}

Parsed JudgeXml(std::string_view xml) {
  const std::string whole =
      xml.starts_with("<?xml") ? std::string(xml) : "<root>" + std::string(xml) + "</root>";
  Tree tree;
  XML_Parser parser = XML_ParserCreate(nullptr);
  XML_SetUserData(parser, &tree);
  XML_SetElementHandler(
      parser,
      [](void* data, const char* name, const char** pairs) {
        std::string attributes;
        for (; *pairs != nullptr; ++pairs) attributes += std::string(" ") + *pairs;
        // A list inside a sentence is inline in XML.
        const bool list = IsIn(name, " ul li ");
        static_cast<Tree*>(data)->Open(list ? std::string("x") + name : name, attributes);
      },
      [](void* data, const char*) { static_cast<Tree*>(data)->Close(); });
  XML_SetCharacterDataHandler(parser, [](void* data, const char* text, int size) {
    static_cast<Tree*>(data)->Text({text, static_cast<size_t>(size)});
  });
  XML_SetCommentHandler(
      parser, [](void* data, const char* text) { static_cast<Tree*>(data)->Comment(text); });
  const XML_Status status = XML_Parse(parser, whole.data(), static_cast<int>(whole.size()), 1);
  XML_ParserFree(parser);
  return status == XML_STATUS_OK ? tree.Finish() : Parsed{"not well formed: " + whole, ""};
}

Parsed JudgeMarkdown(std::string_view markdown) {
  constexpr int kOptions = CMARK_OPT_FOOTNOTES | CMARK_OPT_UNSAFE;
  cmark_gfm_core_extensions_ensure_registered();
  cmark_parser* parser = cmark_parser_new(kOptions);
  for (const char* name : {"table", "strikethrough", "autolink", "tasklist"}) {
    cmark_parser_attach_syntax_extension(parser, cmark_find_syntax_extension(name));
  }
  cmark_parser_feed(parser, markdown.data(), markdown.size());
  cmark_node* document = cmark_parser_finish(parser);
  char* html = cmark_render_html(document, kOptions, cmark_parser_get_syntax_extensions(parser));
  Parsed parsed = JudgeHtml(html);
  std::free(html);
  cmark_node_free(document);
  cmark_parser_free(parser);
  return parsed;
}

}  // namespace

Parsed Judge(std::string_view document, Markup markup) {
  document = text::WithoutBom(document);
  if (markup == Markup::kText) return {"", std::string(document)};
  if (markup == Markup::kHtml) return JudgeHtml(document);
  return markup == Markup::kXml ? JudgeXml(document) : JudgeMarkdown(document);
}

}  // namespace xiyi::markup
