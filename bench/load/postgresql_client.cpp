#include <libpq-fe.h>

#include <stdexcept>
#include <string_view>

#include "client.hpp"

namespace cubit::load {
namespace {

class PostgresqlClient final : public Client {
 public:
  PostgresqlClient(const Target& target, std::span<const std::string> statements)
      : statements_(statements),
        connection_(PQsetdbLogin("127.0.0.1", std::to_string(target.port).c_str(), nullptr, nullptr,
                                 target.project.c_str(), target.user.c_str(), target.password.c_str()),
                    PQfinish) {
    if (PQstatus(connection_.get()) != CONNECTION_OK) {
      throw std::runtime_error(PQerrorMessage(connection_.get()));
    }
  }

  void run(std::size_t statement) override {
    result_.reset(PQexec(connection_.get(), statements_[statement].c_str()));
    if (PQresultStatus(result_.get()) != PGRES_TUPLES_OK) {
      throw std::runtime_error(PQerrorMessage(connection_.get()));
    }
  }

  std::uint64_t hash() override {
    bytes_.clear();
    for_each_cell([&](int /*column*/, std::optional<std::string_view> cell) {
      bytes_.append(cell.value_or("")) += cell ? '\0' : '\1';
    });
    return std::hash<std::string>()(bytes_);
  }

  std::vector<Row> rows() const override {
    std::vector<Row> rows;
    for_each_cell([&](int column, std::optional<std::string_view> cell) {
      (column == 0 ? rows.emplace_back() : rows.back()).emplace_back(cell);
    });
    return rows;
  }

 private:
  template <class Visit>
  void for_each_cell(Visit&& visit) const {
    const PGresult* const result = result_.get();
    const int rows = PQntuples(result);
    const int columns = PQnfields(result);
    for (int row = 0; row < rows; ++row) {
      for (int column = 0; column < columns; ++column) {
        const std::string_view text = PQgetvalue(result, row, column);
        visit(column,
              text.empty() && PQgetisnull(result, row, column) != 0 ? std::nullopt : std::optional(text));
      }
    }
  }

  std::span<const std::string> statements_;
  std::unique_ptr<PGconn, void (*)(PGconn*)> connection_;
  std::unique_ptr<PGresult, void (*)(PGresult*)> result_{nullptr, PQclear};
  std::string bytes_;
};

}  // namespace

std::unique_ptr<Client> connect_postgresql(const Target& target, std::span<const std::string> statements) {
  return std::make_unique<PostgresqlClient>(target, statements);
}

}  // namespace cubit::load
