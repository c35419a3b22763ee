#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

namespace cubit::sql::kylin {

/// A statement cut up by DuckDB's tokenizer, to be edited in place. Unquoted words are folded to upper case,
/// unless told otherwise. Spaces and comments are kept, so every token stays on its line.
/// Any index may be read: those outside the statement hold an empty token.
class Tokens {
 public:
  enum class Kind : std::uint8_t { kOther, kName, kKeyword, kQuotedName, kString };
  static constexpr int kNone = -1;

  explicit Tokens(std::string sql, bool folds_case = true);

  int size() const { return static_cast<int>(tokens_.size()); }
  Kind kind(int index) const { return has(index) ? tokens_[index].kind : Kind::kOther; }
  bool is_word(int index) const { return kind(index) == Kind::kName || kind(index) == Kind::kKeyword; }

  /// The token as it was before any edit. Of a string or a number, only its first character.
  std::string_view operator[](int index) const;

  /// Where it begins in the statement; for one outside, where that ends.
  std::size_t start(int index) const { return has(index) ? tokens_[index].start : sql_.size(); }

  /// For a bracket of any kind, the one that pairs with it; else kNone.
  int partner(int index) const { return has(index) ? tokens_[index].partner : kNone; }

  /// The first token that is `wanted`, from `first` up to `end`, and is in no brackets that open there.
  int find(std::string_view wanted, int first, int end) const;

  /// For names, keywords and punctuation.
  void replace(int index, std::string text);

  /// `index` may be `size()`. Of two texts before one token, the first inserted comes first.
  void insert_before(int index, std::string_view text);

  std::string text() const;

 private:
  struct Token {
    std::size_t start = 0;
    std::size_t length = 0;
    Kind kind = Kind::kOther;
    int partner = kNone;
  };

  bool has(int index) const { return index >= 0 && index < size(); }
  void pair_brackets();

  std::string sql_;
  std::vector<Token> tokens_;

  /// New text, by the index of a token and the number of its bytes that the text replaces.
  std::multimap<std::pair<int, std::size_t>, std::string> edits_;
};

}  // namespace cubit::sql::kylin
