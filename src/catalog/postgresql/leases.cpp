#include "catalog/postgresql/leases.hpp"

#include <atomic>
#include <map>
#include <mutex>
#include <random>
#include <set>
#include <thread>
#include <vector>

#include <fmt/ranges.h>
#include "base/pause.hpp"
#include "catalog/postgresql/session.hpp"
#include "catalog/unreachable.hpp"

namespace cubit::catalog::postgresql {
namespace {

using std::chrono::milliseconds;

constexpr std::string_view kNow = "(extract(epoch FROM clock_timestamp()) * 1000)::bigint";
constexpr std::string_view kServerStart = "(extract(epoch FROM pg_postmaster_start_time()) * 1000)::bigint";
constexpr int kRenewalsPerTerm = 5;

/// None of its statements waits for a lock that a Catalog's transaction holds, so it can be used inside one.
class RowLeases final : public Leases {
 public:
  explicit RowLeases(const std::string& url) : session_(url) {
    std::random_device random;
    holder_ = std::uniform_int_distribution<std::int64_t>()(random);
  }

  bool try_acquire(std::int64_t number) override {
    const std::scoped_lock lock(session_mutex_);
    // The usual refusal takes no write.
    if (look_up(number)) {
      return false;
    }
    bool acquired = false;
    const std::int64_t term = term_.load().count();
    session_.run_afresh(
        fmt::format("INSERT INTO leases VALUES (?, ?, ?, {} + ?) ON CONFLICT DO NOTHING RETURNING number",
                    kNow),
        {number, holder_, term, term}, [&](Row&) { acquired = true; });
    if (acquired) {
      const std::scoped_lock guard(held_mutex_);
      held_[number] = {.serial = ++acquisitions_};
    }
    if (acquired && !renewer_.joinable()) {
      renewer_ = std::jthread([this](const std::stop_token& stop) { keep_renewing(stop); });
    }
    return acquired;
  }

  void release(std::int64_t number) noexcept override {
    try {
      const std::scoped_lock lock(session_mutex_);
      {
        const std::scoped_lock guard(held_mutex_);
        held_.erase(number);
      }
      session_.run_afresh("UPDATE leases SET term = 0, expires = 0 WHERE number = ? AND holder = ?",
                          {number, holder_});
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): unrenewed, it runs out.
    }
  }

  bool is_held(std::int64_t number) override {
    const std::scoped_lock lock(session_mutex_);
    return look_up(number);
  }

  bool is_lost(std::int64_t number) override {
    const std::scoped_lock guard(held_mutex_);
    const auto found = held_.find(number);
    return found != held_.end() && found->second.lost;
  }

  void confirm(Connection& writing) override {
    Held missing = held();
    if (!missing.empty()) {
      writing.select("number", "leases WHERE holder = ? FOR KEY SHARE", {holder_},
                     [&](Row& row) { missing.erase(row.integer()); });
    }
    if (note_lost(missing)) {
      throw lease_lost();
    }
  }

  void set_term(milliseconds term) override { term_ = term; }

 private:
  struct Holding {
    std::uint64_t serial = 0;  ///< Tells it from an earlier or later holding of its number.
    bool lost = false;
  };
  using Held = std::map<std::int64_t, Holding>;

  Held held() {
    const std::scoped_lock guard(held_mutex_);
    return held_;
  }

  /// Returns whether any of them has yet to be released.
  bool note_lost(const Held& missing) {
    const std::scoped_lock guard(held_mutex_);
    bool any = false;
    for (const auto& [number, holding] : missing) {
      if (const auto found = held_.find(number);
          found != held_.end() && found->second.serial == holding.serial) {
        any = found->second.lost = true;
      }
    }
    return any;
  }

  /// Whether it has a row, once those that have run out are gone.
  bool look_up(std::int64_t number) {
    // Nobody could renew while PostgreSQL was down, so all get a full term after it starts.
    bool found = false;
    session_.run_afresh(
        fmt::format("WITH gone AS (DELETE FROM leases WHERE number IN (SELECT number FROM leases "
                    "WHERE greatest(expires, {} + term) < {} FOR UPDATE SKIP LOCKED) RETURNING number) "
                    "SELECT 1 FROM leases WHERE number = ? AND number NOT IN (SELECT number FROM gone)",
                    kServerStart, kNow),
        {number}, [&](Row&) { found = true; });
    return found;
  }

  void renew() {
    const std::scoped_lock lock(session_mutex_);
    Held missing = held();
    std::set<std::int64_t> numbers;
    for (const auto& [number, holding] : missing) {
      numbers.insert(number);
    }
    if (!numbers.empty()) {
      session_.run_afresh(
          fmt::format(
              "UPDATE leases SET expires = {} + term WHERE holder = ? AND number = ANY(?) RETURNING number",
              kNow),
          {holder_, fmt::format("{{{}}}", fmt::join(numbers, ","))},
          [&](Row& row) { missing.erase(row.integer()); });
      note_lost(missing);
    }
  }

  void keep_renewing(const std::stop_token& stop) {
    while (pause_for(stop, term_.load() / kRenewalsPerTerm)) {
      try {
        renew();
      } catch (const UserError&) {  // NOLINT(bugprone-empty-catch): a later renewal may be in time.
      }
    }
  }

  std::int64_t holder_ = 0;
  std::atomic<milliseconds> term_{std::chrono::seconds(30)};
  std::mutex session_mutex_;
  Session session_;
  std::mutex held_mutex_;  ///< Never held during a statement.
  Held held_;
  std::uint64_t acquisitions_ = 0;
  std::jthread renewer_;
};

}  // namespace

std::unique_ptr<Leases> open_leases(const std::string& url) { return std::make_unique<RowLeases>(url); }

}  // namespace cubit::catalog::postgresql
