#include "sql/duck/functions/long_calls.hpp"

#include <array>
#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>

#include "base/text.hpp"
#include "sql/interruption.hpp"

namespace cubit::sql {
namespace {

/// Products of two lengths, each of which takes a few nanoseconds.
constexpr std::uint64_t kMostPairsInCall = 400'000'000;
constexpr std::uint64_t kPairsBetweenChecks = 20'000'000;

/// Throws if a row has too many.
std::uint64_t pairs_of_bytes(duckdb::DataChunk& arguments, const std::string& name) {
  std::array<duckdb::UnifiedVectorFormat, 2> texts;
  arguments.data[0].ToUnifiedFormat(arguments.size(), texts[0]);
  arguments.data[1].ToUnifiedFormat(arguments.size(), texts[1]);
  std::uint64_t all = 0;
  for (duckdb::idx_t row = 0; row < arguments.size(); ++row) {
    std::uint64_t pairs = 1;
    for (const duckdb::UnifiedVectorFormat& text : texts) {
      const duckdb::idx_t at = text.sel->get_index(row);
      pairs *= text.validity.RowIsValid(at)
                   ? duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(text)[at].GetSize()
                   : 0;
    }
    if (pairs > kMostPairsInCall) {
      throw duckdb::Exception(
          duckdb::ExceptionType::OBJECT_SIZE,
          fmt::format(
              "{}() takes texts whose lengths multiply to at most {}. Compare parts of them, with left().",
              name, with_commas(kMostPairsInCall)));
    }
    all += pairs;
  }
  return all;
}

void call_row_by_row(const duckdb::scalar_function_t& call, duckdb::DataChunk& arguments,
                     duckdb::ExpressionState& state, duckdb::Vector& result) {
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  for (duckdb::sel_t row = 0; row < arguments.size(); ++row) {
    stop_if_interrupted(state);
    duckdb::SelectionVector only(1);
    only.set_index(0, row);
    duckdb::DataChunk one;
    one.InitializeEmpty(arguments.GetTypes());
    one.Slice(arguments, only, 1);
    duckdb::Vector value(result.GetType(), 1);
    call(one, state, value);
    duckdb::VectorOperations::Copy(value, result, 1, 0, row);
  }
}

/// For a function that sets each byte of one text against each of another.
void tame_distance(duckdb::ScalarFunction& function) {
  function.function = [call = function.function, name = function.name](duckdb::DataChunk& arguments,
                                                                       duckdb::ExpressionState& state,
                                                                       duckdb::Vector& result) {
    stop_if_interrupted(state);
    if (pairs_of_bytes(arguments, name) <= kPairsBetweenChecks || arguments.AllConstant()) {
      call(arguments, state, result);
    } else {
      call_row_by_row(call, arguments, state, result);
    }
  };
}

/// For a function that a lambda may call without end, as it makes or walks a list.
void check_before(duckdb::ScalarFunction& function) {
  function.function = [call = function.function](duckdb::DataChunk& arguments, duckdb::ExpressionState& state,
                                                 duckdb::Vector& result) {
    stop_if_interrupted(state);
    call(arguments, state, result);
  };
}

}  // namespace

void stop_if_interrupted(duckdb::ExpressionState& state) {
  if (Interruptible::is_cancelled() || (state.HasContext() && state.GetContext().interrupted)) {
    throw duckdb::InterruptException();
  }
}

duckdb::vector<duckdb::ScalarFunction>& scalar_overloads_of(duckdb::DatabaseInstance& database,
                                                            const char* name) {
  const auto transaction = duckdb::CatalogTransaction::GetSystemTransaction(database);
  return duckdb::Catalog::GetSystemCatalog(database)
      .GetSchema(transaction, DEFAULT_SCHEMA)
      .GetEntry(transaction, duckdb::CatalogType::SCALAR_FUNCTION_ENTRY, name)
      ->Cast<duckdb::ScalarFunctionCatalogEntry>()
      .functions.functions;
}

void tame_long_calls(duckdb::DatabaseInstance& database) {
  for (const char* name :
       {"levenshtein", "editdist3", "damerau_levenshtein", "jaro_similarity", "jaro_winkler_similarity"}) {
    std::ranges::for_each(scalar_overloads_of(database, name), tame_distance);
  }
  for (const char* name : {"list_transform", "list_apply", "array_transform", "array_apply", "apply",
                           "list_filter", "array_filter", "filter", "list_reduce", "array_reduce", "reduce",
                           "range", "generate_series", "repeat", "lpad", "rpad"}) {
    std::ranges::for_each(scalar_overloads_of(database, name), check_before);
  }
  tame_patterns(database);
}

}  // namespace cubit::sql
