// Documents in each markup. The first byte picks that and the passages' size, and what follows the
// last NUL is the model's answer to every passage.
#include <algorithm>
#include <string>

#include "fuzz/fuzz.h"
#include "translation/markup/document.h"

void xiyi::fuzz::Try(std::string_view bytes) {
  if (bytes.empty()) return;
  const auto choice = static_cast<unsigned char>(bytes[0]);
  const auto kind = static_cast<Markup>(choice % 5);
  bytes.remove_prefix(1);
  const std::string_view source = bytes.substr(0, bytes.rfind('\0'));
  const std::string_view answer = bytes.substr(source.size());

  const markup::Document document(source, kind,
                                  [=](std::string_view text) { return text.size() <= choice; });
  std::string echoed;
  std::string translated;
  markup::Document::Writer echoing(document, echoed);
  markup::Document::Writer translating(document, translated);
  for (const markup::Passage& passage : document.passages()) {
    const std::string& asked = passage.text;
    Require(text::IsValidUtf8(asked) && asked.find_first_of("\r\n") == asked.npos);
    echoing.Add(asked);
    translating.Add(answer);
  }
  Require(echoed == source);
  Require(std::ranges::count(translated, '\n') == std::ranges::count(source, '\n'));
  if (kind != Markup::kXml) return;
  try {
    const markup::Document again(translated, kind, [](std::string_view) { return true; });
  } catch (const Error&) {
    Require(false);
  }
}
