#include "engine/serving/memcached.hpp"

#include <libmemcached/memcached.h>
#include <sodium.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>
#include <unordered_map>

#include "base/error.hpp"
#include "base/shared_library.hpp"

/// A value is sealed whole, then cut into chunks under the keys NAME.0, NAME.1, ... The first starts with
/// their count. Chunks that are missing, or mixed from two writers, do not open.
namespace cubit::engine {
namespace {

constexpr std::size_t kChunkBytes = 500'000;  // Servers take items of up to 1 MB by default.
constexpr std::size_t kMaxChunks = 255;
constexpr std::size_t kMaxWaitingBytes = std::size_t{64} << 20;
constexpr std::size_t kReaders = 16;
constexpr std::uint64_t kTimeoutMilliseconds = 50;
constexpr std::uint64_t kRetrySeconds = 5;

struct Api {
  SharedLibrary library{"libmemcached.so.11", "Install libmemcached11, or configure no memcached servers."};
  CUBIT_IMPORT(memcached_create);
  CUBIT_IMPORT(memcached_free);
  CUBIT_IMPORT(memcached_server_add);
  CUBIT_IMPORT(memcached_behavior_set);
  CUBIT_IMPORT(memcached_set);
  CUBIT_IMPORT(memcached_mget);
  CUBIT_IMPORT(memcached_fetch_result);
  CUBIT_IMPORT(memcached_result_free);
  CUBIT_IMPORT(memcached_result_key_value);
  CUBIT_IMPORT(memcached_result_key_length);
  CUBIT_IMPORT(memcached_result_value);
  CUBIT_IMPORT(memcached_result_length);
};

const Api& api() {
  static const Api loaded;
  return loaded;
}

using Client = std::unique_ptr<memcached_st, decltype(&memcached_free)>;
using Items = std::unordered_map<std::string, std::string>;
using Key = std::array<unsigned char, crypto_aead_xchacha20poly1305_ietf_KEYBYTES>;
constexpr std::size_t kNonceBytes = crypto_aead_xchacha20poly1305_ietf_NPUBBYTES;
constexpr std::size_t kSealBytes = kNonceBytes + crypto_aead_xchacha20poly1305_ietf_ABYTES;

const unsigned char* bytes_of(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

void add_server(memcached_st& client, const std::string& server) {
  const std::size_t colon = server.rfind(':');
  const char* end = server.data() + server.size();
  in_port_t port = 0;
  if (colon == 0 || colon == std::string::npos || std::from_chars(&server[colon + 1], end, port).ptr != end ||
      port == 0) {
    throw UserError(ErrorCode::kInvalidArgument, "Write the memcached server '{}' as host:port.", server);
  }
  const std::string host = server.starts_with('[') ? server.substr(1, colon - 2) : server.substr(0, colon);
  api().memcached_server_add(&client, host.c_str(), port);
}

Client make_client(std::span<const std::string> servers) {
  Client client(api().memcached_create(nullptr), api().memcached_free);
  for (const auto& [behavior, value] : std::initializer_list<std::pair<memcached_behavior_t, std::uint64_t>>{
           {MEMCACHED_BEHAVIOR_KETAMA, 1},
           {MEMCACHED_BEHAVIOR_TCP_NODELAY, 1},
           {MEMCACHED_BEHAVIOR_CONNECT_TIMEOUT, kTimeoutMilliseconds},
           {MEMCACHED_BEHAVIOR_POLL_TIMEOUT, kTimeoutMilliseconds},
           {MEMCACHED_BEHAVIOR_SERVER_TIMEOUT_LIMIT, 1},
           {MEMCACHED_BEHAVIOR_RETRY_TIMEOUT, kRetrySeconds}}) {
    api().memcached_behavior_set(client.get(), behavior, value);
  }
  for (const std::string& server : servers) {
    add_server(*client, server);
  }
  return client;
}

std::string chunk_name(const std::string& name, std::size_t chunk) {
  return name + '.' + std::to_string(chunk);
}

}  // namespace

struct Memcached::Impl {
  using Clock = std::chrono::steady_clock;

  Impl(std::span<const std::string> servers, const std::string& secret) : writer(make_client(servers)) {
    ensure(sodium_init() >= 0, "libsodium did not start");
    Key master;
    crypto_generichash(master.data(), master.size(), bytes_of(secret), secret.size(), nullptr, 0);
    crypto_kdf_derive_from_key(naming_key.data(), naming_key.size(), 1, "memcache", master.data());
    crypto_kdf_derive_from_key(sealing_key.data(), sealing_key.size(), 2, "memcache", master.data());
    std::generate_n(std::back_inserter(readers), kReaders, [&] { return make_client(servers); });
    sender = std::jthread([this](const std::stop_token& stop) { send_waiting(stop); });
  }

  std::string name_of(const std::string& key) const {
    std::array<unsigned char, 20> hash{};
    crypto_generichash(hash.data(), hash.size(), bytes_of(key), key.size(), naming_key.data(),
                       naming_key.size());
    std::array<char, 2 * hash.size() + 1> hex{};
    return std::string("cubit:") + sodium_bin2hex(hex.data(), hex.size(), hash.data(), hash.size());
  }

  /// A byte for the count of chunks, the nonce, and the value.
  std::string seal(const std::string& name, std::span<const std::byte> value) const {
    std::string sealed(1 + kSealBytes + value.size(), '\0');
    sealed[0] = static_cast<char>((sealed.size() + kChunkBytes - 1) / kChunkBytes);
    auto* nonce = reinterpret_cast<unsigned char*>(&sealed[1]);
    randombytes_buf(nonce, kNonceBytes);
    crypto_aead_xchacha20poly1305_ietf_encrypt(
        nonce + kNonceBytes, nullptr, reinterpret_cast<const unsigned char*>(value.data()), value.size(),
        bytes_of(name), name.size(), nullptr, nonce, sealing_key.data());
    return sealed;
  }

  Bytes open(const std::string& name, std::string_view sealed) const {
    if (sealed.size() < 1 + kSealBytes) {
      return nullptr;
    }
    sealed.remove_prefix(1);
    const auto value = std::make_shared<ByteWriter>();
    auto* plain = reinterpret_cast<unsigned char*>(value->extend(sealed.size() - kSealBytes));
    const int forged = crypto_aead_xchacha20poly1305_ietf_decrypt(
        plain, nullptr, nullptr, bytes_of(sealed) + kNonceBytes, sealed.size() - kNonceBytes, bytes_of(name),
        name.size(), bytes_of(sealed), sealing_key.data());
    return forged == 0 ? value : nullptr;
  }

  void fetch(memcached_st& client, std::span<const std::string> names, Items& items) {
    if (names.empty()) {
      return;
    }
    std::vector<const char*> texts;
    std::vector<std::size_t> sizes;
    for (const std::string& name : names) {
      texts.push_back(name.data());
      sizes.push_back(name.size());
    }
    const Clock::time_point began = Clock::now();
    const memcached_return_t sent = api().memcached_mget(&client, texts.data(), sizes.data(), names.size());
    memcached_return_t status = sent;
    while (memcached_result_st* item = api().memcached_fetch_result(&client, nullptr, &status)) {
      items[{api().memcached_result_key_value(item), api().memcached_result_key_length(item)}] = {
          api().memcached_result_value(item), api().memcached_result_length(item)};
      api().memcached_result_free(item);
    }
    // A server that takes requests but does not answer is one that the library would go on waiting for.
    if (Clock::now() - began >= std::chrono::milliseconds(kTimeoutMilliseconds) &&
        items.size() < names.size()) {
      silent_until = Clock::now() + std::chrono::seconds(kRetrySeconds);
      ++failures;
    } else if (sent != MEMCACHED_SUCCESS) {
      ++failures;
    }
  }

  std::vector<Bytes> find(memcached_st& client, std::span<const std::string> keys) {
    std::vector<std::string> names;
    std::vector<std::string> firsts;
    for (const std::string& key : keys) {
      firsts.push_back(chunk_name(names.emplace_back(name_of(key)), 0));
    }
    Items items;
    fetch(client, firsts, items);
    const auto chunks_of = [&](std::size_t index) -> std::size_t { return *bytes_of(items[firsts[index]]); };
    std::vector<std::string> others;
    for (std::size_t index = 0; index < names.size(); ++index) {
      for (std::size_t chunk = 1; chunk < chunks_of(index); ++chunk) {
        others.push_back(chunk_name(names[index], chunk));
      }
    }
    fetch(client, others, items);
    std::vector<Bytes> values;
    for (std::size_t index = 0; index < names.size(); ++index) {
      std::string sealed;
      for (std::size_t chunk = 0; chunk < chunks_of(index); ++chunk) {
        sealed += items[chunk_name(names[index], chunk)];
      }
      values.push_back(open(names[index], sealed));
    }
    return values;
  }

  /// The first chunk goes last, so that a reader who finds it finds the others.
  void send(const std::string& key, const ByteWriter& value) {
    const std::string name = name_of(key);
    const std::string sealed = seal(name, value.bytes());
    for (std::size_t chunk = *bytes_of(sealed); chunk-- > 0;) {
      const std::string item = chunk_name(name, chunk);
      const std::string_view part = std::string_view(sealed).substr(chunk * kChunkBytes, kChunkBytes);
      if (api().memcached_set(writer.get(), item.data(), item.size(), part.data(), part.size(), 0, 0) !=
          MEMCACHED_SUCCESS) {
        ++failures;
        return;
      }
    }
  }

  void send_waiting(const std::stop_token& stop) {
    std::unique_lock lock(mutex);
    while (more.wait(lock, stop, [&] { return !waiting.empty(); }) && !stop.stop_requested()) {
      const auto [key, value] = std::move(waiting.front());
      waiting.pop_front();
      waiting_bytes -= key.size() + value->size();
      lock.unlock();
      if (is_answering()) {
        send(key, *value);
      }
      lock.lock();
    }
  }

  bool is_answering() const { return Clock::now() >= silent_until.load(); }

  Key naming_key{};
  Key sealing_key{};
  Client writer;
  std::atomic<std::uint64_t> failures = 0;
  std::atomic<Clock::time_point> silent_until;

  std::mutex mutex;  ///< Guards the members down to `waiting_bytes`.
  std::vector<Client> readers;
  std::deque<std::pair<std::string, Bytes>> waiting;
  std::size_t waiting_bytes = 0;

  std::condition_variable_any more;
  std::jthread sender;
};

Memcached::Memcached(std::span<const std::string> servers, const std::string& secret)
    : impl_(std::make_unique<Impl>(servers, secret)) {}

Memcached::~Memcached() = default;

std::vector<query::ResultStore::Bytes> Memcached::find(std::span<const std::string> keys) {
  std::unique_lock lock(impl_->mutex);
  if (impl_->readers.empty() || !impl_->is_answering()) {
    return std::vector<Bytes>(keys.size());
  }
  const auto give_back = [&](memcached_st* client) {
    const std::scoped_lock relock(impl_->mutex);
    impl_->readers.emplace_back(client, api().memcached_free);
  };
  const std::unique_ptr<memcached_st, decltype(give_back)> client(impl_->readers.back().release(), give_back);
  impl_->readers.pop_back();
  lock.unlock();
  return impl_->find(*client, keys);
}

void Memcached::keep(const std::string& key, Bytes bytes) {
  const std::scoped_lock lock(impl_->mutex);
  if (bytes->size() < (kMaxChunks - 1) * kChunkBytes && impl_->waiting_bytes < kMaxWaitingBytes) {
    impl_->waiting_bytes += key.size() + bytes->size();
    impl_->waiting.emplace_back(key, std::move(bytes));
    impl_->more.notify_one();
  }
}

std::uint64_t Memcached::failures() const { return impl_->failures; }

}  // namespace cubit::engine
