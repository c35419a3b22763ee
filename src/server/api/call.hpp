#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/control.hpp"
#include "server/api/json.hpp"
#include "server/http/request.hpp"
#include "server/http/response.hpp"
#include "server/services.hpp"

namespace cubit::engine {
class Caller;
}

namespace cubit::server {

/// One request, on its way through a route. A handler that writes nothing answers 200 with no body. It
/// refuses by throwing UserError, or StatusError (errors.hpp) to choose the status itself.
class Call {
 public:
  Call(const Services& services, const http::Request& request, http::Response& response, Control& control);
  ~Call();

  const Services& services() const { return services_; }
  engine::Engine& engine() const { return services_.engine; }
  const Configuration& configuration() const { return services_.configuration; }
  const http::Request& request() const { return request_; }
  http::Response& response() const { return response_; }

  /// Cancels when the client goes away.
  Control& control() const { return control_; }

  /// Who asks. Throws kUnauthenticated rather than give null, which the engine takes for the home's owner.
  const std::shared_ptr<const engine::Caller>& shared_caller() const;
  const engine::Caller& caller() const { return *shared_caller(); }

  /// False only on a route that is open to anyone.
  bool signed_in() const { return caller_ != nullptr; }

  /// The project in which the route's role was checked, spelled as it is stored. Act on this one only.
  const std::string& project() const;

  /// The part of the path at the pattern's {name}, decoded.
  const std::string& path(std::string_view name) const;

  /// Parameters of the query string. An empty one counts as absent; a malformed one is kInvalidArgument.
  std::optional<std::string> query(std::string_view name) const;
  std::optional<std::int64_t> query_integer(std::string_view name) const;
  std::optional<bool> query_boolean(std::string_view name) const;

  /// A limit or an offset, brought within 0 and `most`.
  std::uint64_t query_count(std::string_view name, std::int64_t usual, std::int64_t most) const;

  /// Every value, whether the parameter is repeated or has commas.
  std::vector<std::string> query_list(std::string_view name) const;

  /// The body, parsed on first use; an empty one is {}. The text itself is `request().body`.
  const Json& body();

  void reply(const Json& json, int status = 200);
  void reply_text(std::string text, std::string_view content_type);

  /// Kylin's {"code": "000", "data": ..., "msg": ""}.
  void reply_envelope(const Json& data);

 private:
  friend class Dispatcher;

  const Services& services_;
  const http::Request& request_;
  http::Response& response_;
  Control& control_;
  std::shared_ptr<const engine::Caller> caller_;
  std::optional<std::string> project_;
  http::Fields path_values_;
  std::unique_ptr<Json> body_;
};

}  // namespace cubit::server
