#include "source/text/profiler.hpp"

#include <mutex>

#include "base/text.hpp"

namespace cubit::source {
namespace {

std::string_view text_at(const sql::ScanColumn& column, std::size_t row) {
  return column.values->values<std::string_view>()[column.indexes != nullptr ? column.indexes[row] : row];
}

/// What the threads of a scan find. The scan's last column is each row's file.
struct Findings final : sql::ScanSink {
  Findings(const TextColumns& columns, std::span<Profile> profiles) : columns(columns), profiles(profiles) {}

  std::unique_ptr<sql::ScanConsumer> make_consumer() override;

  const TextColumns& columns;
  std::mutex mutex;  ///< Guards all below.
  std::span<Profile> profiles;
  std::string ends_with_total;    ///< A file whose last row starts with "Total".
  bool total_is_a_value = false;  ///< Whether some other row does.
};

class Profiler final : public sql::ScanConsumer {
 public:
  explicit Profiler(Findings& findings)
      : findings_(findings), profiles_(findings.profiles.size(), Profile(findings.columns.patterns)) {}

  void consume(std::span<const sql::ScanColumn> columns, std::size_t rows) override {
    const std::string_view file = text_at(columns.back(), 0);
    const bool json = findings_.columns.json;
    if (!json) {
      look_for_strays(columns, rows, file);
    }
    for (std::size_t column = 0; column < profiles_.size(); ++column) {
      for (std::size_t row = 0; row < rows; ++row) {
        const std::string_view text = text_at(columns[column], row);
        if (json && text.starts_with('"')) {
          profiles_[column].add_quoted(text.substr(1, text.size() - 2), file);
        } else {
          profiles_[column].add(text, file);
        }
      }
    }
  }

  void finish() override {
    const std::lock_guard lock(findings_.mutex);
    for (std::size_t column = 0; column < profiles_.size(); ++column) {
      findings_.profiles[column].merge(profiles_[column]);
    }
  }

 private:
  void look_for_strays(std::span<const sql::ScanColumn> columns, std::size_t rows, std::string_view file) {
    const std::span<const std::string> names = findings_.columns.names;
    for (std::size_t row = 0; row < rows; ++row) {
      const std::string_view first = trimmed(text_at(columns.front(), row));
      if (names.size() > 1 && first == names[0] && trimmed(text_at(columns[1], row)) == names[1]) {
        throw UserError(ErrorCode::kBadSource, "{} repeats its header among its rows. Remove the repeats.",
                        file);
      }
      if (same_name(first, "total") || same_name(first, "totals") || same_name(first, "grand total")) {
        const std::lock_guard lock(findings_.mutex);
        findings_.ends_with_total = file;
        findings_.total_is_a_value = findings_.total_is_a_value || row + 1 < rows || row < 2;
      }
    }
  }

  Findings& findings_;
  std::vector<Profile> profiles_;
};

std::unique_ptr<sql::ScanConsumer> Findings::make_consumer() { return std::make_unique<Profiler>(*this); }

}  // namespace

void profile_rows(sql::Database& database, const Scan& scan, std::span<const Part> parts,
                  const TextColumns& columns, std::span<Profile> profiles, Control& control) {
  Findings findings(columns, profiles);
  database.scan(
      fmt::format("SELECT CAST({} AS VARCHAR), {} FROM {}", join(scan.values, " AS VARCHAR), CAST("),
                  kFileColumn, scan.from(parts, fmt::format(", filename := '{}'", kFileColumn))),
      findings, control);
  const std::string& first = columns.names.front();
  if (!findings.ends_with_total.empty() && !findings.total_is_a_value &&
      find_column(columns.options.declared, first) == nullptr) {
    throw UserError(ErrorCode::kBadSource,
                    "{} ends with a row of totals, which sums would count again. Remove it or, if it is "
                    "data, give '{}' a type under 'columns'.",
                    findings.ends_with_total, first);
  }
}

}  // namespace cubit::source
