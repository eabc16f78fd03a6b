#pragma once

#include <chrono>
#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

// Environment variables, read as the hubs' Python clients read them. An empty one counts as unset.
namespace xiyi::hub {

using VariableNames = std::initializer_list<const char*>;

// The first of these that is set, without surrounding white space.
std::string Variable(VariableNames names);

// 1, true, yes and on, in any case, are true.
bool FlagVariable(VariableNames names);

// Expands a leading `~`.
std::filesystem::path PathVariable(VariableNames names);

// Assumes https where no scheme is given, and drops trailing slashes.
std::string AsEndpoint(std::string_view text);
std::string EndpointVariable(VariableNames names, std::string_view fallback);

std::chrono::milliseconds SecondsVariable(VariableNames names, std::chrono::milliseconds fallback);

std::filesystem::path HomeFolder();

// The CA bundle to use, or empty for libcurl's default. The system's bundle is preferred, since
// libcurl's default path is that of the environment in which it was built.
std::string CertificateFile();

bool IsOffline();
// In offline mode, throws Error(kNetwork) with a message that begins with `need`.
void RequireOnline(std::string_view need);

std::string Trimmed(std::string_view text);

}  // namespace xiyi::hub
