#include "markup/writer.h"

#include "markup/characters.h"

namespace xiyi::markup {
namespace {

void AppendEscaped(char32_t code, const Frame& frame, std::string& out) {
  const bool html = frame.place != Place::kXml;
  if (code == '&') {
    out += "&amp;";
  } else if (code == '<') {
    out += "&lt;";
  } else if (code == '>') {
    out += "&gt;";
  } else if (code == 0xA0 && html) {
    out += "&nbsp;";
  } else if (code >= 0x80 && frame.ascii) {
    AppendReference(code, out);
  } else {
    text::AppendUtf8(code, out);
  }
}

// A section has no escapes, so it is left for what it cannot hold.
void AppendToCdata(char32_t code, const Frame& frame, std::string& out) {
  if (code >= 0x80 && frame.ascii) {
    out += "]]>";
    AppendReference(code, out);
    out += "<![CDATA[";
    return;
  }
  if (code == '>' && (out.empty() || out == "]" || out.ends_with("]]"))) out += "]]><![CDATA[";
  text::AppendUtf8(code, out);
}

}  // namespace

std::string Write(const Pieces& pieces, const Frame& frame, const Surroundings& surroundings) {
  std::string out;
  bool after_url = false;
  for (const Piece& piece : pieces) {
    const bool url = piece.kind == Kind::kAtom && frame.tags[piece.index].traits.url;
    const bool swallowed =
        piece.kind == Kind::kCharacter
            ? IsWordCharacter(piece.code) && !IsSpaceless(piece.code)
            : piece.kind == Kind::kAtom && !BytesOf(piece, frame).starts_with('<');
    if ((after_url && swallowed) || (url && !out.empty() && IsAsciiWord(out.back()))) out += ' ';
    after_url = url;
    if (piece.kind != Kind::kCharacter) {
      out += BytesOf(piece, frame);
    } else if (frame.place == Place::kText) {
      text::AppendUtf8(piece.code, out);
    } else if (frame.place == Place::kCdata) {
      AppendToCdata(piece.code, frame, out);
    } else {
      AppendEscaped(piece.code, frame, out);
    }
  }
  const std::string_view after = surroundings.after;
  const bool xml = frame.place == Place::kXml || frame.place == Place::kCdata;
  if (xml && out.ends_with(']') && (after.starts_with('>') || after.starts_with("]>"))) out += ' ';
  return out;
}

std::string_view BytesOf(const Piece& piece, const Frame& frame) {
  if (piece.kind == Kind::kBreak) return frame.breaks[piece.index].bytes;
  const Tag& tag = frame.tags[piece.index];
  return piece.kind == Kind::kClose ? std::string_view(tag.close) : tag.open;
}

void AppendReference(char32_t code, std::string& out) {
  out += "&#" + std::to_string(static_cast<uint32_t>(code)) + ';';
}

}  // namespace xiyi::markup
