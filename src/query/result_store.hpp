#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/codec/bytes.hpp"

namespace cubit::query {

/// Where results wait for later queries. It may forget anything at any time. Any thread may use it.
class ResultStore {
 public:
  using Bytes = std::shared_ptr<const ByteWriter>;

  virtual ~ResultStore() = default;

  /// For each key what was kept under it, or null.
  virtual std::vector<Bytes> find(std::span<const std::string> keys) = 0;
  virtual void keep(const std::string& key, Bytes bytes) = 0;
};

}  // namespace cubit::query
