#pragma once

#include <condition_variable>
#include <mutex>
#include <optional>
#include <string>
#include <unordered_map>

#include "engine/serving/kept_answer.hpp"

namespace cubit::engine {

/// Whole answers, each checked by its signature before it is used. Identical queries that arrive together
/// run once: the first takes the lead, and the others wait for what it keeps.
class ResultCache {
  struct Flight {
    bool landed = false;

    /// An answer that has no signature, and so is only for those who were waiting for it.
    query::ResultStore::Bytes unsigned_answer;
    Time as_of = 0;
  };

 public:
  /// One query's visit. The arguments must outlive it.
  class Visit {
   public:
    Visit(ResultCache& cache, const QueryContext& context, const Text& sql);
    Visit(const Visit&) = delete;
    Visit& operator=(const Visit&) = delete;
    ~Visit() { give_up_lead(); }

    /// If there is none, the caller works it out, and then calls one of the three after it.
    std::optional<KeptAnswer> find();
    void keep(const KeptAnswer& answer);
    void pass_to_followers(const KeptAnswer& answer);
    void give_up_lead();

   private:
    std::optional<KeptAnswer> find_current();

    ResultCache& cache_;
    const QueryContext& context_;
    const Text& sql_;
    std::string key_;
    std::shared_ptr<Flight> led_;
  };

  explicit ResultCache(query::ResultStore& store) : store_(store) {}

 private:
  query::ResultStore& store_;
  std::mutex mutex_;
  std::condition_variable landed_;
  std::unordered_map<std::string, std::shared_ptr<Flight>> in_flight_;
};

}  // namespace cubit::engine
