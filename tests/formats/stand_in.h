#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "xiyi/file_translation.h"

// Runs a format's reader with a stand-in for the model.
namespace xiyi::formats {

using Model = std::function<std::string(const std::string& passage)>;

std::string Echo(const std::string& passage);
// Capitals for small letters, and X for each other character outside ASCII. Tags stay.
std::string Shout(const std::string& passage);

struct Trial {
  Model model = Shout;
  FileOptions options{};
  std::string target = "fr";
  size_t passage_bytes = 400;
  // Passages whose answers count as incomplete.
  std::function<bool(const std::string& passage)> fails{};
};

struct Outcome {
  std::string bytes;
  std::vector<std::string> passages;
  std::vector<std::string> contexts;  // One each.
  std::vector<std::string> warnings;
};

// `name` gives the format. It also expects that a run without answers finds the same passages.
Outcome Translate(const std::string& name, std::string_view bytes, const Trial& trial = {});

}  // namespace xiyi::formats
