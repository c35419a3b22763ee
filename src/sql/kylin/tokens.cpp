#include "sql/kylin/tokens.hpp"

#include <algorithm>
#include <cctype>

#include "sql/duck/duckdb.hpp"

namespace cubit::sql::kylin {
namespace {

bool is_letter(char letter) {
  const auto byte = static_cast<unsigned char>(letter);
  return std::isalpha(byte) != 0 || byte == '_' || byte >= 0x80;
}

bool continues_word(char letter) {
  return is_letter(letter) || std::isdigit(static_cast<unsigned char>(letter)) != 0 || letter == '$';
}

/// Of the quoted name that `text` starts with. A doubled quote reads as one name after another.
std::size_t quoted_length(std::string_view text) {
  std::size_t length = 0;
  while (length < text.size() && text[length] == '"') {
    length = std::min(text.find('"', length + 1), text.size() - 1) + 1;
  }
  return length;
}

Tokens::Kind kind_of(duckdb::SimplifiedTokenType type, char first) {
  using enum duckdb::SimplifiedTokenType;
  if (type == SIMPLIFIED_TOKEN_STRING_CONSTANT) {
    return Tokens::Kind::kString;
  }
  if (!is_letter(first)) {
    return first == '"' ? Tokens::Kind::kQuotedName : Tokens::Kind::kOther;
  }
  return type == SIMPLIFIED_TOKEN_KEYWORD ? Tokens::Kind::kKeyword : Tokens::Kind::kName;
}

}  // namespace

Tokens::Tokens(std::string sql, bool folds_case) : sql_(std::move(sql)) {
  const auto found = duckdb::Parser::Tokenize(sql_);
  tokens_.reserve(found.size());
  for (const duckdb::SimplifiedToken& one : found) {
    const auto begin = sql_.begin() + static_cast<std::ptrdiff_t>(one.start);
    Token& token = tokens_.emplace_back(Token{one.start, 1, kind_of(one.type, *begin)});
    if (is_word(size() - 1)) {
      const auto end = std::find_if_not(begin, sql_.end(), continues_word);
      if (folds_case) {
        std::transform(begin, end, begin, duckdb::StringUtil::CharacterToUpper);
      }
      token.length = static_cast<std::size_t>(end - begin);
    } else if (token.kind == Kind::kQuotedName) {
      token.length = quoted_length(std::string_view(sql_).substr(one.start));
    } else if (sql_.compare(one.start, 2, "||") == 0) {
      token.length = 2;
    }
  }
  pair_brackets();
}

void Tokens::pair_brackets() {
  std::vector<int> open;
  for (int index = 0; index < size(); ++index) {
    const char letter = sql_[tokens_[index].start];
    if (letter == '(' || letter == '[' || letter == '{') {
      open.push_back(index);
    } else if ((letter == ')' || letter == ']' || letter == '}') && !open.empty()) {
      tokens_[index].partner = open.back();
      tokens_[open.back()].partner = index;
      open.pop_back();
    }
  }
}

std::string_view Tokens::operator[](int index) const {
  return has(index) ? std::string_view(sql_).substr(tokens_[index].start, tokens_[index].length) : "";
}

int Tokens::find(std::string_view wanted, int first, int end) const {
  for (int index = first; index < end; index = std::max(index, partner(index)) + 1) {
    if ((*this)[index] == wanted) {
      return index;
    }
  }
  return kNone;
}

void Tokens::replace(int index, std::string text) {
  edits_.emplace(std::pair(index, tokens_.at(index).length), std::move(text));
}

void Tokens::insert_before(int index, std::string_view text) {
  // The statement may end in a comment.
  edits_.emplace(std::pair(index, 0), (index == size() ? "\n" : " ") + std::string(text));
}

std::string Tokens::text() const {
  std::string text;
  std::size_t copied = 0;
  for (const auto& [place, written] : edits_) {
    const auto [index, removed] = place;
    if (start(index) >= copied) {  // Else the token has been replaced already.
      text.append(sql_, copied, start(index) - copied).append(written).append(" ");
      copied = start(index) + removed;
    }
  }
  return text.append(sql_, copied);
}

}  // namespace cubit::sql::kylin
