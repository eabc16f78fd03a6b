#pragma once

namespace xiyi {

// What a text to be translated is written in. Only its words are ever the model's to change.
enum class Markup { kText, kHtml, kXml, kMarkdown, kMdx };

}  // namespace xiyi
