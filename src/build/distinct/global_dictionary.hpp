#pragma once

#include <optional>

#include "base/control.hpp"
#include "build/distinct/dictionary_store.hpp"
#include "build/encode/shared_encoder.hpp"

namespace cubit::build {

/// Gives each value of one expression a 32-bit id that is the same in every segment of every cube.
///
/// A dictionary of integers that lie close together has a *window*: a range of values that are their own ids,
/// less its start, and are never stored. Any other value's id is kWindowIds plus its place in the chunks.
///
/// A build never holds the dictionary in memory. It gives provisional codes to the values of one run, and
/// then streams the chunks past them. So it takes no lock either: if another build adds a chunk meanwhile, it
/// reads that one too, and tries again with what is still new.
class GlobalDictionary {
 public:
  static constexpr std::uint32_t kWindowIds = 1 << 28;

  GlobalDictionary(DictionaryStore& store, std::string_view meaning, Type type);

  const std::string& name() const { return name_; }
  Type type() const { return type_; }

  /// The start of the window, if there is one. A new dictionary goes by `sample`, a column of 64-bit values
  /// that are not all NULL. Any thread may call this.
  std::optional<std::int64_t> window(const Column& sample);

  /// The id of each code of `values`, none of which is NULL or in the window. The new ones are committed.
  Buffer<std::uint32_t> number(const SharedEncoder& values, Control& control);

  /// Writes a chunk of the values of `pieces`, each once, without adding it.
  void unite(std::span<const storage::Dictionary* const> pieces, WritableFile& file, Control& control) const;

  /// Adds such chunks. No two have a value in common, and none has one of the first `known` values.
  void adopt(const DictionaryStore::Chunks& chunks, std::uint64_t known, Control& control);

  static const storage::Dictionary& values_of(const Segment& chunk);

 private:
  DictionaryStore& store_;
  std::string name_;
  Type type_;

  std::mutex finding_window_;
  std::optional<std::optional<std::int64_t>> window_;
};

std::uint64_t count_values(const DictionaryStore::Chunks& chunks);

/// How many of a dictionary's last chunks are due to be joined; 0 if none. The first never is.
std::size_t chunks_to_join(const DictionaryStore::Chunks& chunks);

/// Writes a chunk that can stand in place of `chunks`.
void join_chunks(std::span<const std::shared_ptr<const Segment>> chunks, WritableFile& file,
                 Control& control);

/// What to do about a chunk that is damaged or missing, for the end of a message.
inline constexpr std::string_view kDictionaryRemedy =
    "That file is part of a global dictionary, which a refresh cannot mend. Restore a backup; or purge every "
    "cube with that COUNT(DISTINCT ...), and then build them again.";

}  // namespace cubit::build
