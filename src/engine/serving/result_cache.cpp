#include "engine/serving/result_cache.hpp"

#include "base/codec/columns.hpp"
#include "base/text.hpp"
#include "engine/access/caller.hpp"

namespace cubit::engine {
namespace {

/// All that an answer depends on, but for the data.
std::string key_of(const QueryContext& context, const Text& sql) {
  const QueryOptions& options = context.options;
  ByteWriter key;
  key.text("answer");
  key.text(context.snapshot.signature());
  key.number((options.use_cubes ? 1 : 0) + (options.pushdown ? 2 : 0));
  const std::string& project = context.snapshot.project().name();
  key.text(options.caller ? name_of(options.caller->role_in(project)) : "");
  key.text(options.caller ? options.caller->fingerprint(project) : "");
  key.text(sql.text);
  for (const sql::Parameter& parameter : options.parameters) {
    write_type(parameter.type, key);
    key.number(parameter.value.index());
    std::visit(
        [&]<class T>(const T& value) {
          if constexpr (std::is_same_v<T, std::string>) {
            key.text(value);
          } else if constexpr (!std::is_same_v<T, std::monostate>) {
            key.append(std::as_bytes(std::span(&value, 1)));
          }
        },
        parameter.value);
  }
  return std::string(as_text(key.bytes()));
}

}  // namespace

ResultCache::Visit::Visit(ResultCache& cache, const QueryContext& context, const Text& sql)
    : cache_(cache), context_(context), sql_(sql), key_(key_of(context, sql)) {}

std::optional<KeptAnswer> ResultCache::Visit::find_current() {
  const query::ResultStore::Bytes bytes = cache_.store_.find({&key_, 1}).front();
  if (!bytes) {
    return std::nullopt;
  }
  KeptAnswer answer = KeptAnswer::from_bytes(*bytes);
  const Validity validity = check_signature(context_, sql_, answer.signature, answer.report);
  if (validity == Validity::kOutdated) {
    return std::nullopt;
  }
  if (validity == Validity::kRenewed) {
    cache_.store_.keep(key_, answer.to_bytes());
  }
  answer.report.cached = true;
  return answer;
}

std::optional<KeptAnswer> ResultCache::Visit::find() {
  if (std::optional<KeptAnswer> answer = find_current()) {
    return answer;
  }
  std::unique_lock lock(cache_.mutex_);
  const auto [entry, is_first] = cache_.in_flight_.try_emplace(key_);
  if (is_first) {
    led_ = entry->second = std::make_shared<Flight>();
    return std::nullopt;
  }
  const std::shared_ptr<const Flight> flight = entry->second;
  while (!cache_.landed_.wait_for(lock, std::chrono::milliseconds(20), [&] { return flight->landed; })) {
    context_.control.check();
  }
  lock.unlock();
  if (flight->unsigned_answer) {
    KeptAnswer answer = KeptAnswer::from_bytes(*flight->unsigned_answer);
    answer.report.as_of = flight->as_of;
    answer.report.cached = true;
    return answer;
  }
  // If the leader kept nothing, neither would a second one: the others run side by side.
  return find_current();
}

void ResultCache::Visit::keep(const KeptAnswer& answer) {
  cache_.store_.keep(key_, answer.to_bytes());
  give_up_lead();
}

void ResultCache::Visit::pass_to_followers(const KeptAnswer& answer) {
  if (led_) {
    led_->unsigned_answer = answer.to_bytes();
    led_->as_of = answer.report.as_of;
  }
  give_up_lead();
}

void ResultCache::Visit::give_up_lead() {
  if (const std::shared_ptr<Flight> flight = std::move(led_)) {
    const std::scoped_lock lock(cache_.mutex_);
    flight->landed = true;
    cache_.in_flight_.erase(key_);
    cache_.landed_.notify_all();
  }
}

}  // namespace cubit::engine
