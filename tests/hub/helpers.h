#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <future>
#include <string>
#include <vector>

#include "base/file.h"
#include "hub/mock_hub.h"
#include "hub/temporary_home.h"
#include "support/errors.h"

namespace xiyi::testing {

// No part repeats, so bytes joined at a wrong offset change the hash.
inline std::string Weights(size_t size = 600'000) {
  std::string bytes;
  for (int i = 0; bytes.size() < size; ++i) bytes += std::to_string(i);
  return bytes.substr(0, size);
}

inline std::vector<std::string> Tree(const fs::path& folder) {
  std::vector<std::string> names;
  for (const auto& entry : fs::recursive_directory_iterator(folder)) {
    names.push_back(entry.path().lexically_relative(folder));
  }
  return names;
}

inline void ExpectHolds(const fs::path& folder, const MockHub::Files& files) {
  for (const auto& [name, bytes] : files) EXPECT_TRUE(ReadBytes(folder / name) == bytes) << name;
}

inline void InFourThreads(const std::function<void()>& action) {
  std::vector<std::future<void>> results(4);
  for (auto& result : results) result = std::async(std::launch::async, action);
  for (auto& result : results) result.get();
}

struct Cancelled {};

}  // namespace xiyi::testing
