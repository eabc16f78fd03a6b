#include "files/rows/xlsx/xml_part.h"

#include <expat.h>

#include <new>

namespace xiyi::rows::xlsx {
namespace {

constexpr int kChunkBytes = 1 << 16;

// The parser holds each open element, and a whole tag, in memory.
constexpr size_t kMaxDepth = 128;
constexpr size_t kMaxTagBytes = 16 << 20;

std::string_view LocalName(std::string_view name) { return name.substr(name.find(':') + 1); }

}  // namespace

std::string_view Attributes::operator[](std::string_view name) const {
  for (const char** pair = pairs_; *pair != nullptr; pair += 2) {
    if (LocalName(pair[0]) == name) return pair[1];
  }
  return {};
}

template <typename Handler>
void XmlPart::Handle(void* self, const Handler& handler) noexcept {
  XmlPart& part = *static_cast<XmlPart*>(self);
  if (part.thrown_) return;
  part.bytes_since_event_ = 0;
  try {
    handler(part);
  } catch (...) {
    part.thrown_ = std::current_exception();
    XML_StopParser(part.parser_.get(), /*resumable=*/XML_FALSE);
  }
}

XmlPart::XmlPart(Archive& archive, const std::string& name)
    : part_(archive, name), parser_(XML_ParserCreate(nullptr), XML_ParserFree) {
  if (!parser_) throw std::bad_alloc();
  XML_SetUserData(parser_.get(), this);
  XML_SetStartElementHandler(parser_.get(), [](void* self, const char* tag, const char** pairs) {
    Handle(self, [&](XmlPart& part) {
      if (++part.depth_ > kMaxDepth) part.FailDamaged("it is nested more than 128 levels deep");
      part.Start(LocalName(tag), Attributes(pairs));
    });
  });
  XML_SetEndElementHandler(parser_.get(), [](void* self, const char* tag) {
    Handle(self, [&](XmlPart& part) {
      --part.depth_;
      part.End(LocalName(tag));
    });
  });
  XML_SetCharacterDataHandler(parser_.get(), [](void* self, const char* text, int size) {
    Handle(self, [&](XmlPart& part) { part.Text({text, static_cast<size_t>(size)}); });
  });
  // The format forbids them, and their entities could expand past the archive's limit.
  XML_SetStartDoctypeDeclHandler(
      parser_.get(), [](void* self, const char*, const char*, const char*, int) {
        Handle(self, [](XmlPart& part) { part.FailDamaged("it has a DOCTYPE"); });
      });
}

bool XmlPart::Parse() {
  while (paused_ || !ended_) {
    XML_Status status = XML_STATUS_OK;
    if (paused_) {
      status = XML_ResumeParser(parser_.get());
    } else {
      auto* buffer = static_cast<char*>(XML_GetBuffer(parser_.get(), kChunkBytes));
      if (buffer == nullptr) FailDamaged(XML_ErrorString(XML_GetErrorCode(parser_.get())));
      const size_t size = part_.Read(buffer, kChunkBytes);
      ended_ = size == 0;
      bytes_since_event_ += size;
      if (bytes_since_event_ > kMaxTagBytes) FailDamaged("it has a tag of more than 16 MiB");
      status = XML_ParseBuffer(parser_.get(), static_cast<int>(size), static_cast<int>(ended_));
    }
    if (thrown_) std::rethrow_exception(thrown_);
    if (status == XML_STATUS_ERROR) FailDamaged(XML_ErrorString(XML_GetErrorCode(parser_.get())));
    paused_ = status == XML_STATUS_SUSPENDED;
    if (paused_) return true;
  }
  return false;
}

void XmlPart::Pause() { XML_StopParser(parser_.get(), /*resumable=*/XML_TRUE); }

}  // namespace xiyi::rows::xlsx
