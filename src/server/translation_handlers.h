#pragma once

#include "server/handlers.h"

// The routes that need a translator. Each responds, now or later, or throws.
namespace xiyi::server {

class TranslationService;

// The last event of a stream that has not failed.
inline constexpr std::string_view kLastEvent = "[DONE]";

// Throws if there is none, saying how to get one.
TranslationService& TranslationOf(const HttpCall& call);

// xiyi's own.
void Translate(const HttpCall& call);
void ListLanguages(const HttpCall& call);

// LibreTranslate's.
http::Response LibreRefusal(int status, std::string_view message);
void LibreTranslate(const HttpCall& call);
void LibreDetect(const HttpCall& call);
void LibreLanguages(const HttpCall& call);
void LibreSettings(const HttpCall& call);
void LibreSpec(const HttpCall& call);

// OpenAI's.
http::Response OpenAiRefusal(int status, std::string_view message);
void Chat(const HttpCall& call);
void ListModels(const HttpCall& call);
void DescribeModel(const HttpCall& call);

}  // namespace xiyi::server
