#include <fmt/core.h>

#include <unordered_map>

#include "base/parse.hpp"
#include "base/text.hpp"
#include "sql/text/json_cursor.hpp"
#include "sql/text/splitter.hpp"

namespace cubit::sql {
namespace {

/// No value has a closing brace right before an opening one, and no string has a line break.
std::size_t cut_between_lines(std::string_view text) {
  for (std::size_t line = text.size(); line > 0;) {
    line = text.rfind("\n{", line - 1);
    if (line == std::string_view::npos) {
      break;
    }
    const std::size_t before = text.find_last_not_of(" \t\r\n", line);
    if (before != std::string_view::npos && text[before] == '}') {
      return line + 1;
    }
  }
  return 0;
}

std::size_t cut_by_depth(std::string_view text) {
  std::size_t end = 0;
  int depth = 0;
  for (std::size_t place = 0; place < text.size();) {
    const char letter = text[place];
    place = letter == '"' ? end_of_json_string(text, place) : place + 1;
    depth += letter == '{' ? 1 : letter == '}' ? -1 : 0;
    end = letter == '}' && depth <= 0 ? place : end;
  }
  return end;
}

class JsonSplitter final : public Splitter {
 public:
  JsonSplitter(const TextReading& reading, std::span<const std::size_t> wanted)
      : Splitter(wanted.size()), reading_(reading), wanted_(wanted.size()) {
    for (std::size_t index = 0; index < wanted.size() && reading.json_text != JsonText::kWholeRow; ++index) {
      columns_.emplace(lower_case(reading.fields[wanted[index]].name), texts(index));
    }
  }

  std::size_t cut(std::string_view text) const override {
    const std::size_t end = reading_.json_array ? 0 : cut_between_lines(text);
    return end != 0 ? end : cut_by_depth(text);
  }

  void start(TextBlock& block) override {
    block_ = block.text.data();
    awaits_bracket_ = reading_.json_array && block.is_last;
    cursor_.start(block.text);
  }

  std::size_t split() override {
    for (std::size_t index = 0; index < wanted_; ++index) {
      std::fill_n(texts(index), kScanBatchRows, std::string_view());
    }
    std::size_t rows = 0;
    for (; rows < kScanBatchRows && find_row(); ++rows) {
      try {
        take_row(rows);
      } catch (const JsonCursor::Fault& fault) {
        refuse(fault.too_deep
                   ? fmt::format("is nested over {} deep, which is the limit", JsonCursor::kMostNesting)
               : cursor_.rest().empty()
                   ? "is cut short"
                   : fmt::format("is not JSON at {}",
                                 excerpt(cursor_.rest().substr(0, cursor_.rest().find('\n')))));
      }
    }
    return rows;
  }

 private:
  /// A member of the row before. Rows mostly have the same keys in the same order.
  struct Member {
    std::string lead;                    ///< All between the value before and its own.
    std::string_view* column = nullptr;  ///< Null if it is not wanted.
  };

  [[noreturn]] void refuse(std::string_view fault) const {
    throw BadRow{static_cast<std::size_t>(row_start_ - block_),
                 fmt::format("the row {}. Correct the file: each row must be one JSON object.", fault)};
  }

  /// Files that were joined into one each bring their byte order mark.
  bool find_row() {
    while (cursor_.pass(',') || (*cursor_.place() != '{' && cursor_.pass(kByteOrderMark))) {
    }
    row_start_ = cursor_.place();
    if (awaits_bracket_ && cursor_.pass(']')) {
      awaits_bracket_ = false;
      cursor_.pass_spaces();
      if (!cursor_.rest().empty()) {
        refuse("follows the end of the array");
      }
    }
    if (awaits_bracket_ && cursor_.rest().empty()) {
      refuse("is missing, or else the end of the array: the file is cut short");
    }
    return !cursor_.rest().empty();
  }

  void take_row(std::size_t row) {
    if (cursor_.pass('{')) {
      take_members(row);
    } else if (cursor_.take_value() != "null") {
      refuse("is not an object");
    }
    if (reading_.json_text == JsonText::kWholeRow && wanted_ > 0) {
      texts(0)[row] = {row_start_, cursor_.place()};
    }
  }

  void take_members(std::size_t row) {
    for (std::size_t index = 0;; ++index) {
      if (index < members_.size() && cursor_.pass(members_[index].lead)) {
        cursor_.pass_spaces();
      } else if (!take_lead(index)) {
        return;
      }
      const std::string_view value = cursor_.take_value();
      std::string_view* const column = members_[index].column;
      if (column != nullptr && value != "null") {
        if (column[row].data() != nullptr) {
          const std::string& lead = members_[index].lead;
          refuse(fmt::format("has the key {} twice",
                             lead.substr(lead.find('"'), lead.rfind('"') - lead.find('"') + 1)));
        }
        column[row] = text_of(value);
      }
    }
  }

  /// False at the end of the object.
  bool take_lead(std::size_t index) {
    const char* const first = cursor_.place();
    const bool separated = index == 0 || cursor_.pass(',');
    if (cursor_.pass('}')) {
      return false;
    }
    if (!separated) {
      throw JsonCursor::Fault{};
    }
    const std::string_view key = cursor_.take_key();
    const auto found = columns_.find(lower_case(unquoted(key)));
    members_.resize(std::max(members_.size(), index + 1));
    members_[index].lead.assign(first, static_cast<std::size_t>(cursor_.place() - first));
    members_[index].column = found == columns_.end() ? nullptr : found->second;
    return true;
  }

  std::string_view unquoted(std::string_view string) {
    return cursor_.had_escape() ? cursor_.unescaped(string) : string.substr(1, string.size() - 2);
  }

  /// Writes `text` over `place`, which is no shorter.
  std::string_view put(std::string_view text, const char* place) {
    return {place, text.copy(block_ + (place - block_), text.size())};
  }

  std::string_view text_of(std::string_view value) {
    std::string_view text = value;
    if (value.front() == '"') {
      text = cursor_.had_escape() ? put(unquoted(value), value.data() + 1) : unquoted(value);
    } else if (value.front() == '{' || value.front() == '[') {
      text = put(cursor_.compacted(value), value.data());
    }
    if (text == reading_.null_string) {
      return {};
    }
    if (reading_.json_text == JsonText::kQuoted && text.data() != value.data()) {
      put("\"", text.data() + text.size());
      return value.substr(0, text.size() + 2);
    }
    return text;
  }

  const TextReading& reading_;
  std::size_t wanted_;
  std::unordered_map<std::string, std::string_view*> columns_;  ///< By key, in lower case.
  std::vector<Member> members_;
  JsonCursor cursor_;
  char* block_ = nullptr;
  const char* row_start_ = nullptr;
  bool awaits_bracket_ = false;
};

}  // namespace

std::unique_ptr<Splitter> make_json_splitter(const TextReading& reading,
                                             std::span<const std::size_t> wanted) {
  return std::make_unique<JsonSplitter>(reading, wanted);
}

}  // namespace cubit::sql
