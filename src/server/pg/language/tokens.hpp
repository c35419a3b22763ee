#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/text.hpp"

namespace cubit::pg {

/// Neighbouring tokens of one text, from sql::tokens_of.
using TokenSpan = std::span<const std::string_view>;

/// A word that is not in quotes.
bool is_word(std::string_view token);
bool is_name(std::string_view token);
bool is_string(std::string_view token);
bool is_number(std::string_view token);

/// Whether `token` is `name`, which is in lower case, with or without quotes.
bool names(std::string_view token, std::string_view name);

/// The contents of a string or a quoted name; anything else in lower case.
std::string value_of(std::string_view token);

/// From the first token to the last, with what lies between them.
std::string_view text_of(TokenSpan tokens);

/// Reads tokens in turn. Those past the end are empty.
class TokenCursor {
 public:
  explicit TokenCursor(TokenSpan tokens) : rest_(tokens) {}

  bool at_end() const { return rest_.empty(); }
  TokenSpan rest() const { return rest_; }
  std::string_view peek(std::size_t ahead = 0) const { return ahead < rest_.size() ? rest_[ahead] : ""; }

  bool is(std::string_view word, std::size_t ahead = 0) const {
    return peek(ahead).size() == word.size() && same_name(peek(ahead), word);
  }

  /// Whether that token follows the one before it without a space.
  bool is_attached(std::size_t ahead) const {
    return ahead < rest_.size() && rest_[ahead - 1].end() == rest_[ahead].begin();
  }

  std::string_view take() {
    const std::string_view token = peek();
    rest_ = rest_.subspan(at_end() ? 0 : 1);
    return token;
  }

  /// Takes the tokens if they are these words.
  template <class... Words>
  bool accept(Words... words) {
    std::size_t ahead = 0;
    const bool matches = (is(words, ahead++) && ...);
    rest_ = rest_.subspan(matches ? sizeof...(words) : 0);
    return matches;
  }

 private:
  TokenSpan rest_;
};

}  // namespace cubit::pg
