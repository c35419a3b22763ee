#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_set>

#include "engine/serving/kept_answer.hpp"

namespace cubit::engine {

/// Whole answers, each checked by its signature before it is used. Identical queries that arrive together
/// run once: the first takes the lead, and the others wait for what it keeps.
class ResultCache {
 public:
  /// One query's visit. The arguments must outlive it.
  class Visit {
   public:
    Visit(ResultCache& cache, const QueryContext& context, const Text& sql);
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() { give_up_lead(); }

    /// If there is none, the caller works it out, and then calls `keep` or `give_up_lead`.
    std::optional<KeptAnswer> find();
    void keep(const KeptAnswer& answer);
    void give_up_lead();

   private:
    std::optional<KeptAnswer> find_current();

    ResultCache& cache_;
    const QueryContext& context_;
    const Text& sql_;
    std::string key_;
    bool leads_ = false;
  };

  explicit ResultCache(query::ResultStore& store) : store_(store) {}

 private:
  query::ResultStore& store_;
  std::mutex mutex_;
  std::condition_variable landed_;
  std::unordered_set<std::string> in_flight_;
};

}  // namespace cubit::engine
