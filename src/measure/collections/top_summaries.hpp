#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "measure/states.hpp"

namespace cubit {

/// The sum of a number for each key, of which a stored cell keeps the `kept_keys` greatest and a bound on all
/// others. Merging keeps an upper bound for every key and knows for which it is the sum itself, so a summary
/// can prove who leads, or tell that it cannot. The input is tuples of a number of type `summed`, then the
/// key. `finish` gives each summary as a BLOB, for `prove_leaders`.
std::unique_ptr<States> make_top_summaries(Type summed, std::size_t kept_keys);

/// Some keys of some summaries, with their exact sums.
struct Leaders {
  std::vector<std::uint32_t> summaries;
  std::vector<std::string_view> keys;  ///< Tuples, as views of the summaries.
  std::vector<Value> sums;             ///< Int128 or double, or NULL for a key that had only NULLs.
};

/// Every key of every summary that is not strictly behind `rows` others in descending order of sums, and
/// perhaps more; or nothing, if the bounds do not prove which those are and what their sums are.
std::optional<Leaders> prove_leaders(const Column& summaries, Type summed, std::size_t rows,
                                     bool nulls_first);

}  // namespace cubit
