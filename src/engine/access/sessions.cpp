#include "engine/access/sessions.hpp"

#include <algorithm>
#include <sstream>

#include "catalog/documents.hpp"
#include "engine/access/records.hpp"

namespace cubit::engine {
namespace {

constexpr std::string_view kSessionKind = "session";
constexpr std::size_t kSecretBytes = 32;
constexpr std::size_t kMaxKnown = 100'000;

// For one password or token. Past it, those that have been idle longest end.
constexpr std::size_t kMaxSessions = 1000;

constexpr Time kLongestTouchInterval = 60'000;
constexpr Time kTouchesPerIdleLimit = 10;

}  // namespace

Sessions::Sessions(Home& home, std::chrono::seconds idle)
    : home_(home),
      idle_(std::chrono::milliseconds(idle).count()),
      touch_interval_(std::min(idle_ / kTouchesPerIdleLimit, kLongestTouchInterval)) {}

Sessions::Session Sessions::parse(const std::string& text) {
  Session session;
  std::istringstream(text) >> session.credential >> session.last_used;
  return session;
}

void Sessions::store(catalog::Writer& writer, const std::string& hash, const Session& session) {
  catalog::put_document(writer, kSessionKind,
                        {"", hash, fmt::format("{} {}", session.credential, session.last_used)});
}

std::string Sessions::open(const std::string& credential) {
  std::string secret = random_hex(kSecretBytes);
  const Time now = home_.now();
  home_.catalog().write([&](catalog::Writer& writer) {
    remove_old(writer, credential, now);
    store(writer, hash_secret(secret), {credential, now});
  });
  return secret;
}

void Sessions::remove_old(catalog::Writer& writer, const std::string& credential, Time now) const {
  std::vector<std::pair<Time, std::string>> own;
  for (const catalog::Document& document : catalog::list_documents(writer, kSessionKind)) {
    if (const Session session = parse(document.text); now - session.last_used >= idle_) {
      catalog::remove_document(writer, kSessionKind, "", document.name);
    } else if (session.credential == credential) {
      own.emplace_back(session.last_used, document.name);
    }
  }
  if (own.size() >= kMaxSessions) {
    catalog::remove_document(writer, kSessionKind, "", std::ranges::min_element(own)->second);
  }
}

std::string Sessions::resume(std::string_view secret, const std::string& revision) {
  const std::string hash = hash_secret(secret);
  const Time now = home_.now();
  std::optional<Session> session;
  if (const std::scoped_lock lock(mutex_); known_.contains(hash) && known_[hash].revision == revision) {
    session = known_[hash];
  }
  if (session && now - session->last_used < touch_interval_) {
    return session->credential;
  }
  try {
    session = load_and_touch(hash, now);
  } catch (const UserError&) {
    if (!session || now - session->last_used >= idle_) {
      throw;
    }
    return session->credential;  // The metastore is away, and nobody can have closed it there.
  }
  const std::scoped_lock lock(mutex_);
  if (!session) {
    known_.erase(hash);
    return {};
  }
  if (known_.size() >= kMaxKnown) {
    known_.clear();
  }
  session->revision = revision;
  return (known_[hash] = *session).credential;
}

std::optional<Sessions::Session> Sessions::load_and_touch(const std::string& hash, Time now) {
  const auto load = [&](catalog::Reader& reader) -> std::optional<Session> {
    const Session session = parse(catalog::find_document(reader, kSessionKind, "", hash).value_or(""));
    return session.credential.empty() || now - session.last_used >= idle_ ? std::nullopt
                                                                          : std::optional(session);
  };
  std::optional<Session> session = home_.catalog().read(load);
  if (!session || now - session->last_used < touch_interval_) {
    return session;
  }
  return home_.catalog().write([&](catalog::Writer& writer) {
    std::optional<Session> still_open = load(writer);
    if (still_open) {
      still_open->last_used = now;
      store(writer, hash, *still_open);
    }
    return still_open;
  });
}

void Sessions::close(std::string_view secret) {
  const std::string hash = hash_secret(secret);
  const auto exists = [&](catalog::Reader& reader) {
    return catalog::find_document(reader, kSessionKind, "", hash).has_value();
  };
  if (home_.catalog().read(exists)) {
    home_.catalog().write([&](catalog::Writer& writer) {
      catalog::remove_document(writer, kSessionKind, "", hash);
      renew_access_revision(writer);
    });
  }
}

}  // namespace cubit::engine
