#include "engine/access/ldap.hpp"

#include <fcntl.h>
#include <ldap.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <iterator>
#include <mutex>
#include <regex>
#include <sstream>
#include <thread>

#include "base/descriptor.hpp"
#include "base/error.hpp"
#include "base/pause.hpp"
#include "base/shared_library.hpp"
#include "base/text.hpp"
#include "engine/access/accounts.hpp"

namespace cubit::engine {
namespace {

constexpr std::string_view kUserMark = "{user}";
constexpr std::string_view kEntryMark = "{dn}";

/// OpenLDAP 2.5 has its version in its file's name.
constexpr const char* kLibraryFile = LDAP_VENDOR_VERSION_MINOR == 5 ? "libldap-2.5.so.0" : "libldap.so.2";

struct Ldap {
  SharedLibrary library{kLibraryFile, "Install OpenLDAP's client library to sign users in through LDAP."};
  CUBIT_IMPORT(ldap_initialize);
  CUBIT_IMPORT(ldap_set_option);
  CUBIT_IMPORT(ldap_get_option);
  CUBIT_IMPORT(ldap_connect);
  CUBIT_IMPORT(ldap_start_tls_s);
  CUBIT_IMPORT(ldap_sasl_bind_s);
  CUBIT_IMPORT(ldap_search_ext_s);
  CUBIT_IMPORT(ldap_first_entry);
  CUBIT_IMPORT(ldap_next_entry);
  CUBIT_IMPORT(ldap_get_dn);
  CUBIT_IMPORT(ldap_get_values_len);
  CUBIT_IMPORT(ldap_value_free_len);
  CUBIT_IMPORT(ldap_memfree);
  CUBIT_IMPORT(ldap_msgfree);
  CUBIT_IMPORT(ldap_unbind_ext);
  CUBIT_IMPORT(ldap_err2string);
  CUBIT_IMPORT(ber_sockbuf_ctrl);
};

const Ldap& api() {
  static const Ldap loaded;
  return loaded;
}

/// RFC 4515 lets any byte be written as \xx.
std::string escaped(std::string_view value) {
  std::string text;
  for (const unsigned char letter : value) {
    text += std::isalnum(letter) != 0 ? std::string(1, static_cast<char>(letter))
                                      : fmt::format("\\{:02x}", letter);
  }
  return text;
}

/// An escaped value holds no brace, so it is never taken for a mark.
std::string filled(std::string filter, std::string_view mark, std::string_view value) {
  for (std::size_t at = filter.find(mark); at != std::string::npos; at = filter.find(mark, at)) {
    filter.replace(at, mark.size(), escaped(value));
  }
  return filter;
}

/// The library takes a comma for a separator too, and would give all of such a list the first's encryption.
std::istringstream words_of_urls(std::string urls) {
  std::ranges::replace(urls, ',', ' ');
  return std::istringstream(urls);
}

struct Entry {
  std::string dn;
  std::vector<std::string> values;
};

}  // namespace

struct LdapConnection::Impl {
  explicit Impl(const LdapOptions& settings) : options(settings) {}
  Impl(const Impl&) = delete;
  Impl& operator=(const Impl&) = delete;

  ~Impl() {
    if (handle != nullptr) {
      api().ldap_unbind_ext(handle, nullptr, nullptr);
    }
  }

  static void check(int result, std::string_view doing) {
    if (result != LDAP_SUCCESS) {
      throw UserError(ErrorCode::kUnavailable,
                      "Cannot {}: {}. An admin should check the directory, its certificate and the server's "
                      "`ldap` settings.",
                      doing, api().ldap_err2string(result));
    }
  }

  void set(int option, const void* value) const {
    check(api().ldap_set_option(handle, option, value), "set up LDAP");
  }

  void configure(const std::string& url) {
    // The library's first calls set up global state.
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    check(api().ldap_initialize(&handle, url.c_str()), "read the LDAP server's URL");
    const int version = LDAP_VERSION3;
    set(LDAP_OPT_PROTOCOL_VERSION, &version);
    set(LDAP_OPT_REFERRALS, LDAP_OPT_OFF);
    // Any pointer but null means on. LDAP_OPT_ON points into the library, which is not linked.
    set(LDAP_OPT_RESTART, &version);
    set(LDAP_OPT_NETWORK_TIMEOUT, &timeout);
    set(LDAP_OPT_TIMEOUT, &timeout);
    set(LDAP_OPT_CONNECT_CB, &hooks);
    const bool is_ldaps = lower_case(url).starts_with("ldaps:");
    if (is_ldaps) {
      set(LDAP_OPT_CONNECT_ASYNC, &version);  // Otherwise it spins while it waits for the handshake.
    }
    if (is_ldaps || options.start_tls) {
      configure_tls();
    }
  }

  void connect(const std::string& url) {
    configure(url);
    const bool starts_tls = options.start_tls && !lower_case(url).starts_with("ldaps:");
    const std::string_view doing =
        starts_tls ? "start TLS with the LDAP server, as `start_tls` asks" : "connect to the LDAP server";
    check(watched(api().ldap_connect), doing);
    if (starts_tls) {
      check(watched(api().ldap_start_tls_s, nullptr, nullptr), doing);
    }
    check(bind(options.bind_dn, options.bind_password), "connect to the LDAP server");
  }

  /// The library's timeouts hold only until the first byte of a reply or a handshake, so a watcher ends a
  /// connection that stalls later. A call is at most two steps.
  template <class Call, class... Arguments>
  int watched(Call call, Arguments... arguments) {
    const std::jthread watcher([this](const std::stop_token& stop) {
      while (pause_for(stop, 2 * options.timeout)) {
        const std::scoped_lock lock(socket_mutex);
        if (socket) {
          ::shutdown(socket->number(), SHUT_RDWR);
        }
      }
    });
    return call(handle, arguments...);
  }

  /// Called before any handshake. It takes a copy, as the library may close its own at any time.
  static int note_socket(LDAP* /*handle*/, Sockbuf* buffer, LDAPURLDesc* /*url*/, sockaddr* /*address*/,
                         ldap_conncb* called) {
    Impl& self = *static_cast<Impl*>(called->lc_arg);
    int number = -1;
    api().ber_sockbuf_ctrl(buffer, LBER_SB_OPT_GET_FD, &number);
    const std::scoped_lock lock(self.socket_mutex);
    return self.socket.emplace(::fcntl(number, F_DUPFD_CLOEXEC, 0)).is_open() ? 0 : -1;
  }

  void configure_tls() const {
    const int demand = LDAP_OPT_X_TLS_DEMAND;
    set(LDAP_OPT_X_TLS_REQUIRE_CERT, &demand);
    if (options.ca_file.empty()) {
      // A handle does not inherit what ldap.conf names.
      for (const int option : {LDAP_OPT_X_TLS_CACERTFILE, LDAP_OPT_X_TLS_CACERTDIR}) {
        char* path = nullptr;
        api().ldap_get_option(nullptr, option, static_cast<void*>(&path));
        const std::unique_ptr<char, decltype(api().ldap_memfree)> owned(path, api().ldap_memfree);
        set(option, path);
      }
    } else {
      set(LDAP_OPT_X_TLS_CACERTFILE, options.ca_file.c_str());
    }
    const int as_server = 0;
    check(api().ldap_set_option(handle, LDAP_OPT_X_TLS_NEWCTX, &as_server), "read the certificates for LDAP");
  }

  int bind(const std::string& dn, std::string password) {
    berval credentials{password.size(), password.data()};
    return watched(api().ldap_sasl_bind_s, dn.c_str(), nullptr, &credentials, nullptr, nullptr, nullptr);
  }

  Entry read(LDAPMessage* message, const std::string& attribute) const {
    const std::unique_ptr<char, decltype(api().ldap_memfree)> dn(api().ldap_get_dn(handle, message),
                                                                 api().ldap_memfree);
    const std::unique_ptr<berval*, decltype(api().ldap_value_free_len)> values(
        api().ldap_get_values_len(handle, message, attribute.c_str()), api().ldap_value_free_len);
    Entry entry{dn ? dn.get() : ""};
    for (berval** value = values.get(); value != nullptr && *value != nullptr; ++value) {
      entry.values.emplace_back((*value)->bv_val, (*value)->bv_len);
    }
    std::ranges::sort(entry.values);
    return entry;
  }

  std::vector<Entry> search(const std::string& base, const std::string& filter, std::string attribute) {
    std::array<char*, 2> attributes = {attribute.data(), nullptr};
    LDAPMessage* messages = nullptr;
    const int result = watched(api().ldap_search_ext_s, base.c_str(), LDAP_SCOPE_SUBTREE, filter.c_str(),
                               attributes.data(), 0, nullptr, nullptr, &timeout, 0, &messages);
    const std::unique_ptr<LDAPMessage, decltype(api().ldap_msgfree)> owned(messages, api().ldap_msgfree);
    check(result, "search the LDAP directory");
    std::vector<Entry> entries;
    for (LDAPMessage* message = api().ldap_first_entry(handle, messages); message != nullptr;
         message = api().ldap_next_entry(handle, message)) {
      entries.push_back(read(message, attribute));
    }
    return entries;
  }

  std::vector<std::string> groups_of(const std::string& dn, const std::string& name) {
    std::vector<std::string> groups;
    if (options.group_base.empty()) {
      return groups;
    }
    const std::string filter = filled(filled(options.group_filter, kEntryMark, dn), kUserMark, name);
    for (const Entry& entry : search(options.group_base, filter, "cn")) {
      for (const std::string& group : entry.values) {
        if (same_name(group, options.admin_group)) {
          groups.emplace_back(kSystemAdmins);
        }
        if (!same_name(group, kSystemAdmins) && !same_name(group, kEveryone)) {
          groups.push_back(group);
        }
      }
    }
    std::ranges::sort(groups);
    return groups;
  }

  std::optional<DirectoryUser> find(std::string_view login) {
    if (!is_valid_name(login)) {
      return std::nullopt;
    }
    const std::vector<Entry> entries =
        search(options.user_base, filled(options.user_filter, kUserMark, login), options.name_attribute);
    if (entries.size() != 1 || entries.front().dn.empty()) {
      return std::nullopt;
    }
    const Entry& entry = entries.front();
    if (entry.values.empty() || !is_valid_name(entry.values.front())) {
      throw UserError(
          ErrorCode::kUnavailable,
          "The directory's entry has no usable '{}'. An admin should set `name_attribute` under `ldap`.",
          options.name_attribute);
    }
    const std::string& name = entry.values.front();
    return DirectoryUser{name, lower_case(login), groups_of(entry.dn, name), entry.dn};
  }

  const LdapOptions& options;
  timeval timeout{.tv_sec = options.timeout.count(), .tv_usec = 0};
  ldap_conncb hooks{.lc_add = note_socket, .lc_del = [](LDAP*, Sockbuf*, ldap_conncb*) {}, .lc_arg = this};
  std::mutex socket_mutex;
  std::optional<Descriptor> socket;
  LDAP* handle = nullptr;
};

bool crosses_network_unencrypted(const std::string& urls) {
  const std::regex safe(R"((ldaps|ldapi)://.*|ldap://(localhost|127(\.\d+){3}|\[::1\])?(:\d+)?/?)",
                        std::regex::icase);
  std::istringstream words = words_of_urls(urls);
  return std::any_of(std::istream_iterator<std::string>(words), {},
                     [&](const std::string& url) { return !std::regex_match(url, safe); });
}

void check_ldap_options(const LdapOptions& options) {
  const auto require = [](bool holds, std::string_view what) {
    if (!holds) {
      throw UserError(ErrorCode::kInvalidArgument, "The `ldap` settings need {}.", what);
    }
  };
  require(options.url.find("://") != std::string::npos, "a `url`, such as ldaps://ldap.example.com");
  require(!options.user_base.empty(), "a `user_base`, such as ou=people,dc=example,dc=com");
  require(options.user_filter.find(kUserMark) != std::string::npos, "{user} in `user_filter`");
  require(options.bind_dn.empty() == options.bind_password.empty(),
          "both `bind_dn` and `bind_password`, or neither");
  require(options.admin_group.empty() || !options.group_base.empty(),
          "a `group_base` to find `admin_group` in");
  require(options.timeout.count() > 0 && options.recheck.count() > 0,
          "a `timeout` and a `recheck` above zero");
  api();
}

LdapConnection::LdapConnection(const LdapOptions& options) {
  // The library would not move on from a server that accepts a connection and then says nothing.
  std::istringstream urls = words_of_urls(options.url);
  std::string url;
  urls >> url;
  while (true) {
    try {
      impl_ = std::make_unique<Impl>(options);
      impl_->connect(url);
      return;
    } catch (const UserError&) {
      if (!(urls >> url)) {
        throw;
      }
    }
  }
}

LdapConnection::~LdapConnection() = default;

std::optional<DirectoryUser> LdapConnection::look_up(std::string_view login) { return impl_->find(login); }

bool LdapConnection::accepts(const DirectoryUser& user, std::string_view password) {
  if (password.empty()) {
    return false;  // The bind would be anonymous, and succeed.
  }
  const int result = impl_->bind(user.entry, std::string(password));
  // With these, the directory has not judged the password.
  if (LDAP_API_ERROR(result) || result == LDAP_BUSY || result == LDAP_UNAVAILABLE || result == LDAP_OTHER ||
      result == LDAP_CONFIDENTIALITY_REQUIRED || result == LDAP_STRONG_AUTH_REQUIRED) {
    Impl::check(result, "check the password with the LDAP server");
  }
  return result == LDAP_SUCCESS;
}

}  // namespace cubit::engine
