#include "engine/serving/tiered_store.hpp"

#include <algorithm>

#include "base/version.hpp"
#include "catalog/documents.hpp"
#include "engine/serving/query_service.hpp"

namespace cubit::engine {
namespace {

/// The same for all processes of one version of cubit on one home, as no others may share results.
std::string shared_secret(Home& home) {
  return version() + home.catalog().write([](catalog::Writer& writer) {
    constexpr std::string_view kKind = "secret";
    const std::string name = "memcached";
    std::optional<std::string> secret = catalog::find_document(writer, kKind, "", name);
    if (!secret) {
      secret = fmt::format("{} {} {} {}", random_number(), random_number(), random_number(), random_number());
      catalog::put_document(writer, kKind, {"", name, *secret});
    }
    return *secret;
  });
}

}  // namespace

TieredStore::TieredStore(Home& home, const ServingOptions& options)
    : max_value_bytes_(std::min<std::uint64_t>(options.cache_bytes / 16, 16 << 20)),
      memory_(options.cache_bytes),
      shared_(options.memcached.empty()
                  ? nullptr
                  : std::make_unique<Memcached>(options.memcached, shared_secret(home))) {}

std::vector<query::ResultStore::Bytes> TieredStore::find(std::span<const std::string> keys) {
  std::vector<Bytes> values;
  std::vector<std::string> missing;
  for (const std::string& key : keys) {
    if (!values.emplace_back(std::static_pointer_cast<const ByteWriter>(memory_.find(key))) && shared_) {
      missing.push_back(key);
    }
  }
  if (!missing.empty()) {
    const std::vector<Bytes> shared = shared_->find(missing);
    auto next = shared.begin();
    for (std::size_t index = 0; index < keys.size(); ++index) {
      if (!values[index] && (values[index] = *next++)) {
        memory_.keep(keys[index], values[index], values[index]->size());
        ++shared_hits_;
      }
    }
  }
  const auto missed = static_cast<std::size_t>(std::ranges::count(values, Bytes()));
  misses_ += missed;
  hits_ += values.size() - missed;
  return values;
}

void TieredStore::keep(const std::string& key, Bytes bytes) {
  if (key.size() + bytes->size() > max_value_bytes_) {
    return;
  }
  // A writer has room to spare, which the cache would hold without counting it.
  const auto exact = std::make_shared<ByteWriter>();
  exact->append(bytes->bytes());
  memory_.keep(key, exact, exact->size());
  if (shared_) {
    shared_->keep(key, exact);
  }
}

void TieredStore::count(ServingCounters& counters) {
  counters.cache_bytes = memory_.bytes();
  counters.cache_hits = hits_;
  counters.cache_misses = misses_;
  counters.memcached_hits = shared_hits_;
  counters.memcached_failures = shared_ ? shared_->failures() : 0;
}

}  // namespace cubit::engine
