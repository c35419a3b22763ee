#include "model/yaml/tree.hpp"

#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/exceptions.h>
#include <yaml-cpp/parser.h>

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <system_error>
#include <utility>

#include "base/text.hpp"
#include "base/units.hpp"
#include "model/mistake.hpp"
#include "model/text/encoding.hpp"

namespace cubit::yaml {
namespace {

constexpr std::size_t kMaxDepth = 32;
constexpr std::size_t kMaxValues = 1'000'000;
constexpr std::size_t kMaxValueBytes = 64 << 10;

/// Tells SQL that YAML cut at a comma, as it cuts DECIMAL(18,2) between braces or brackets.
class Parentheses {
 public:
  explicit Parentheses(std::string_view text = {}) { add(text); }

  void add(std::string_view text) {
    bytes_ += text.size() + 1;
    for (const char letter : text) {
      if (quote_ != 0) {
        quote_ = letter == quote_ ? '\0' : quote_;
      } else if (letter == '\'' || letter == '"') {
        quote_ = letter;
      } else {
        depth_ += static_cast<int>(letter == '(') - static_cast<int>(letter == ')');
      }
    }
  }

  bool is_cut_short() const { return depth_ > 0 && quote_ == 0 && bytes_ < kMaxValueBytes; }

 private:
  std::size_t bytes_ = 0;
  int depth_ = 0;
  char quote_ = 0;
};

/// Turns the keys and values of a map, which arrive in turn, into its entries.
std::vector<Node> pair_up(std::vector<Node> items) {
  std::vector<Node> entries;
  Parentheses last;
  for (std::size_t index = 0; index + 1 < items.size(); index += 2) {
    const Node& key = items[index];
    Node& entry = items[index + 1];
    if (key.kind != Node::Kind::kScalar) {
      throw mistake(key.value, "A key must be a name. If this is one, put it in quotes.");
    }
    if (entry.kind == Node::Kind::kNothing && last.is_cut_short()) {
      entries.back().value.text += ',' + key.value.text;
      last.add(key.value.text);
      continue;
    }
    last = Parentheses(entry.value.text);
    entry.key = key.value;
    if (entry.kind == Node::Kind::kNothing) {
      entry.value.line = key.value.line;
    }
    entries.push_back(std::move(entry));
  }
  return entries;
}

/// Refuses a key that comes twice, and adds the entries of the maps under `<<` that are not overridden.
std::vector<Node> merge_keys(std::vector<Node> entries) {
  std::map<std::string, int> lines;
  std::vector<Node> merged;
  std::vector<Node> bases;
  for (Node& entry : entries) {
    if (const auto [first, added] = lines.emplace(lower_case(entry.key.text), entry.key.line); !added) {
      throw mistake(entry.key, "'{}' is given twice, here and on line {}. Remove or rename one.",
                    entry.key.text, first->second);
    }
    if (entry.key.text != "<<") {
      merged.push_back(std::move(entry));
    } else {
      bases = entry.kind == Node::Kind::kList ? std::move(entry.children) : std::vector{std::move(entry)};
    }
  }
  for (Node& base : bases) {
    if (base.kind != Node::Kind::kMap) {
      throw mistake(base.value, "'<<' takes a map to merge.");
    }
    for (Node& entry : base.children) {
      if (lines.emplace(lower_case(entry.key.text), entry.key.line).second) {
        merged.push_back(std::move(entry));
      }
    }
  }
  return merged;
}

class TreeBuilder final : public YAML::EventHandler {
 public:
  explicit TreeBuilder(std::string file) : file_(std::move(file)) {}

  Node take_root() { return std::move(root_); }

  void OnDocumentStart(const YAML::Mark& mark) override {
    // At a stray comma the parser starts one empty document after another.
    if (std::exchange(document_start_, mark.pos) == mark.pos) {
      throw YAML::ParserException(mark, "unexpected character");
    }
  }
  void OnDocumentEnd() override {}

  void OnNull(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    add({Node::Kind::kNothing, place(mark)}, anchor);
  }

  void OnAlias(const YAML::Mark& mark, YAML::anchor_t anchor) override {
    const auto found = anchors_.find(anchor);
    if (found == anchors_.end()) {
      throw mistake(place(mark), "An alias cannot stand inside the value that it names.");
    }
    count_copy(place(mark), found->second, open_.size());
    add(found->second, YAML::NullAnchor);
  }

  void OnScalar(const YAML::Mark& mark, const std::string& tag, YAML::anchor_t anchor,
                const std::string& value) override {
    const Text text{value, file_, mark.line + 1};
    if (tag.starts_with('!') && tag.size() > 1) {
      throw mistake(text, "YAML reads '{}' as a tag. Put the value in quotes.", tag);
    }
    if (!is_utf8(value) || value.find('\0') != std::string::npos) {
      throw mistake(text, "This is not UTF-8 text. Save the file as UTF-8.");
    }
    if (value.size() > kMaxValueBytes) {
      throw too_much(text, "A value may have at most " + format_size(kMaxValueBytes));
    }
    if (tag == "?" && !open_.empty() && open_.back().bracketed && open_.back().last_item.is_cut_short()) {
      open_.back().node.children.back().value.text += ", " + value;
      open_.back().last_item.add(value);
    } else {
      add({Node::Kind::kScalar, text}, anchor);
    }
  }

  void OnSequenceStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                       YAML::EmitterStyle::value style) override {
    open({{Node::Kind::kList, place(mark)}, anchor, style == YAML::EmitterStyle::Flow});
  }
  void OnSequenceEnd() override { close(); }

  void OnMapStart(const YAML::Mark& mark, const std::string& /*tag*/, YAML::anchor_t anchor,
                  YAML::EmitterStyle::value /*style*/) override {
    open({{Node::Kind::kMap, place(mark)}, anchor, false});
  }
  void OnMapEnd() override {
    std::vector<Node>& children = open_.back().node.children;
    children = merge_keys(pair_up(std::move(children)));
    close();
  }

 private:
  struct Open {
    Node node;
    YAML::anchor_t anchor;
    bool bracketed;
    Parentheses last_item = Parentheses();
  };

  static UserError too_much(const Text& at, const std::string& limit) {
    return {ErrorCode::kLimitExceeded, "{}{}. Simplify the file, or split it.", at.where(), limit};
  }

  static void check_depth(const Text& at, std::size_t depth) {
    if (depth > kMaxDepth) {
      throw too_much(at, fmt::format("Values may nest at most {} deep", kMaxDepth));
    }
  }

  Text place(const YAML::Mark& mark) const { return {"", file_, mark.line + 1}; }

  void count(const Text& at, std::size_t bytes) {
    bytes_ += bytes;
    if (++values_ > kMaxValues || bytes_ > 2 * kMaxBytes) {
      throw too_much(at, fmt::format("With its aliases expanded, a file may have at most {} values and {}",
                                     with_commas(kMaxValues), format_size(2 * kMaxBytes)));
    }
  }

  void count_copy(const Text& at, const Node& node, std::size_t depth) {
    check_depth(at, depth);
    count(at, node.value.text.size() + node.key.text.size());
    for (const Node& child : node.children) {
      count_copy(at, child, depth + 1);
    }
  }

  void open(Open collection) {
    check_depth(collection.node.value, open_.size() + 1);
    open_.push_back(std::move(collection));
  }

  void close() {
    Open closed = std::move(open_.back());
    open_.pop_back();
    add(std::move(closed.node), closed.anchor);
  }

  void add(Node node, YAML::anchor_t anchor) {
    count(node.value, 0);
    if (anchor != YAML::NullAnchor) {
      count_copy(node.value, node, 0);
      anchors_[anchor] = node;
    }
    if (!open_.empty()) {
      open_.back().last_item = Parentheses(node.value.text);
      open_.back().node.children.push_back(std::move(node));
    } else if (root_.kind == Node::Kind::kNothing) {
      root_ = std::move(node);
    } else if (node.kind != Node::Kind::kNothing) {
      throw mistake(node.value, "A second YAML document starts here. Join the two, or make it its own file.");
    }
  }

  std::string file_;
  Node root_;
  std::vector<Open> open_;
  std::map<YAML::anchor_t, Node> anchors_;
  int document_start_ = -1;
  std::size_t values_ = 0;
  std::size_t bytes_ = 0;
};

/// YAML ends a line at a lone CR too, where yaml-cpp would let a comment run on. UTF-16 stays as it is.
std::string with_line_feeds(std::string_view text) {
  std::string lines(text);
  if (text.find('\0') == std::string_view::npos) {
    for (std::size_t at = lines.find('\r'); at != std::string::npos; at = lines.find('\r', at + 1)) {
      lines[at] = lines[at + 1] == '\n' ? '\r' : '\n';
    }
  }
  return lines;
}

std::string no_break_space_hint(std::string_view text) {
  const std::size_t found = text.find("\xC2\xA0");
  return found == std::string_view::npos
             ? ""
             : fmt::format(" Line {} has a no-break space, which YAML does not take for a space.",
                           std::ranges::count(text.substr(0, found), '\n') + 1);
}

}  // namespace

Node parse(std::string_view text, const std::string& file) {
  if (text.size() > kMaxBytes) {
    throw UserError(ErrorCode::kLimitExceeded, "{} is over the limit of {} for a YAML file. Split it.", file,
                    format_size(kMaxBytes));
  }
  // The parser reads on to the closing bracket before it reports anything, at 200 bytes a value.
  if (std::ranges::count_if(text, [](char letter) {
        return letter == ',' || letter == '[' || letter == '{';
      }) > std::ptrdiff_t{kMaxValues}) {
    throw UserError(ErrorCode::kLimitExceeded, "{} is over the limit of {} commas and brackets. Split it.",
                    file, with_commas(kMaxValues));
  }
  std::istringstream stream{with_line_feeds(text)};
  TreeBuilder builder(file);
  try {
    YAML::Parser parser(stream);
    while (parser.HandleNextDocument(builder)) {
    }
  } catch (const YAML::Exception& error) {
    throw mistake({"", file, std::max(error.mark.line, 0) + 1},
                  "This is not valid YAML: {}. Indent with spaces, close every bracket and quote, and put "
                  "quotes around a value that has ': ' or a comma in it, or starts with a symbol.{}",
                  error.msg, no_break_space_hint(text));
  }
  return builder.take_root();
}

std::string read_file(const std::string& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    throw UserError(ErrorCode::kInvalidArgument, "{} is a folder. Name a YAML file.", path);
  }
  std::ifstream file(path, std::ios::binary);
  if (!file) {
    throw UserError(errno == ENOENT ? ErrorCode::kNotFound : ErrorCode::kIo, "Cannot read {}: {}.", path,
                    std::generic_category().message(errno));
  }
  std::string yaml;
  for (char letter = 0; yaml.size() <= kMaxBytes && file.get(letter);) {
    yaml += letter;
  }
  return yaml;
}

}  // namespace cubit::yaml
