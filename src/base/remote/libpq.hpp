#pragma once

#include <libpq-fe.h>

#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "base/shared_library.hpp"

namespace cubit {

/// PostgreSQL's client library, loaded on first use.
struct Libpq {
  using Connection = std::unique_ptr<PGconn, void (*)(PGconn*)>;
  using Settings = std::vector<std::pair<std::string, std::string>>;

  /// A later setting overrides an earlier one. With `expands_url`, `dbname` may be a URL that holds more.
  /// PQstatus tells whether it worked. The server's notices are dropped.
  Connection connect(const Settings& settings, bool expands_url) const {
    std::vector<const char*> keys;
    std::vector<const char*> values;
    for (const auto& [key, value] : settings) {
      keys.push_back(key.c_str());
      values.push_back(value.c_str());
    }
    keys.push_back(nullptr);
    Connection connection(PQconnectdbParams(keys.data(), values.data(), expands_url ? 1 : 0), PQfinish);
    PQsetNoticeProcessor(connection.get(), [](void*, const char*) {}, nullptr);
    return connection;
  }

  SharedLibrary library{"libpq.so.5", "Install PostgreSQL's client library (Debian: libpq5)."};
  CUBIT_IMPORT(PQconninfoParse);
  CUBIT_IMPORT(PQconninfoFree);
  CUBIT_IMPORT(PQconnectdbParams);
  CUBIT_IMPORT(PQfinish);
  CUBIT_IMPORT(PQstatus);
  CUBIT_IMPORT(PQerrorMessage);
  CUBIT_IMPORT(PQsetNoticeProcessor);
  CUBIT_IMPORT(PQsocket);
  CUBIT_IMPORT(PQexec);
  CUBIT_IMPORT(PQexecParams);
  CUBIT_IMPORT(PQsendQuery);
  CUBIT_IMPORT(PQisBusy);
  CUBIT_IMPORT(PQconsumeInput);
  CUBIT_IMPORT(PQgetResult);
  CUBIT_IMPORT(PQresultStatus);
  CUBIT_IMPORT(PQresultErrorField);
  CUBIT_IMPORT(PQntuples);
  CUBIT_IMPORT(PQnfields);
  CUBIT_IMPORT(PQgetvalue);
  CUBIT_IMPORT(PQclear);
  CUBIT_IMPORT(PQgetCopyData);
  CUBIT_IMPORT(PQfreemem);
  CUBIT_IMPORT(PQgetCancel);
  CUBIT_IMPORT(PQcancel);
  CUBIT_IMPORT(PQfreeCancel);
};

inline const Libpq& libpq() {
  static const Libpq kLibpq;
  return kLibpq;
}

}  // namespace cubit
