#include "source/files/location.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <filesystem>
#include <span>

#include "base/remote/s3.hpp"

namespace cubit::source {
namespace {

using Steps = std::span<const std::string>;

/// Hidden files, writers' staging and bookkeeping, and notes for people.
bool is_ignored(std::string_view name) {
  static constexpr std::array<std::string_view, 9> kEndings = {
      ".crc", ".tmp", ".inprogress", ".partial", ".crdownload", "._COPYING_", "_$folder$", "~", ".md"};
  const bool has_value = name.find('=') != std::string_view::npos;
  const auto ends_name = [&](std::string_view ending) { return name.ends_with(ending); };
  return name.starts_with('.') || name.starts_with("_tmp.") ||
         (!has_value && (name.starts_with('_') || std::ranges::any_of(kEndings, ends_name)));
}

class Walk {
 public:
  explicit Walk(const std::string& root) : tree_(open_tree(root)) {}

  /// Takes what matches `pattern` at or below `path`. `marked` tells whether a folder above it has a marker.
  void visit(const std::string& path, Steps pattern, bool marked) {
    using Kind = FileTree::Node::Kind;
    std::optional<FileTree::Node> node = tree_->find(path);
    if (!node) {
      // A writer may remove what was just listed.
      if (ancestors_.empty()) {
        throw unreachable(path, ENOENT);
      }
    } else if (node->kind == Kind::kFolder) {
      if (std::ranges::count(ancestors_, node->part.signature) == 0) {
        ancestors_.push_back(node->part.signature);
        visit_folder(path.ends_with('/') ? path : path + '/', pattern, marked);
        ancestors_.pop_back();
      }
    } else if (node->kind == Kind::kOther && ancestors_.empty()) {
      throw UserError(ErrorCode::kBadSource, "{} is not a regular file. Save its data to one.", path);
    } else if (node->kind == Kind::kFile && node->part.bytes > 0 &&
               (pattern.empty() || (pattern.size() == 1 && pattern[0] == "**"))) {
      found.parts.push_back(std::move(node->part));
    }
  }

  Listing found;

 private:
  void visit_folder(const std::string& folder, Steps pattern, bool marked) {
    const std::vector<std::string> names = tree_->names_in(folder);
    const auto has = [&](std::string_view name) { return std::ranges::count(names, name) != 0; };
    if (has("_delta_log") || has(".hoodie")) {
      throw UserError(
          ErrorCode::kBadSource,
          "{} is a Delta or Hudi table, whose files also hold deleted rows. Export it to plain Parquet.",
          folder);
    }
    found.has_markers = found.has_markers || has("_SUCCESS");
    marked = has("_SUCCESS") || (marked && !has("_temporary"));
    const std::size_t folders_before = ++folders_;
    const bool any_depth = !pattern.empty() && pattern.front() == "**";
    const Steps next = pattern.subspan(any_depth ? 1 : 0);
    for (const std::string& name : names) {
      const bool named = !next.empty() && next.front() == name;
      if (is_ignored(name) && !named) {
        continue;
      }
      if (next.empty() || named || fnmatch(next.front().c_str(), name.c_str(), 0) == 0) {
        visit(folder + name, next.subspan(next.empty() ? 0 : 1), marked);
      }
      if (any_depth && !next.empty()) {
        visit(folder + name, pattern, marked);
      }
    }
    if (!marked && folders_ == folders_before) {
      found.unfinished.push_back(folder);
    }
  }

  std::unique_ptr<FileTree> tree_;
  std::vector<std::string> ancestors_;
  std::size_t folders_ = 0;
};

/// Undoes Hive's %XX escapes.
std::string unescape(std::string_view text) {
  std::string plain;
  for (std::size_t at = 0; at < text.size(); ++at) {
    unsigned char byte = 0;
    const char* digits = text.data() + at + 1;
    const bool escape = text[at] == '%' && at + 2 < text.size() &&
                        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    plain += escape ? static_cast<char>(byte) : text[at];
    at += escape ? 2 : 0;
  }
  return plain;
}

}  // namespace

Location::Location(const std::string& path) {
  std::filesystem::path root;
  for (const std::filesystem::path& step : std::filesystem::path(path)) {
    std::error_code ignored;
    const bool literal = step.native().find_first_of("*?[") == std::string::npos ||
                         std::filesystem::exists(root / step, ignored);
    if (pattern_.empty() && literal) {
      root /= step;
    } else if (!step.empty()) {
      pattern_.push_back(step.string());
    }
  }
  root_ = root.string();
  if (s3::is_url(path)) {
    // As it is written, since each slash is part of a key.
    root_ = pattern_.empty() ? path : path.substr(0, path.rfind('/', path.find_first_of("*?[")) + 1);
  }
}

Listing Location::list(bool had_markers) const {
  Walk walk(root_);
  walk.visit(root_, pattern_, false);
  Listing& listing = walk.found;
  std::ranges::sort(listing.parts, {}, &Part::name);
  listing.parts.erase(std::ranges::unique(listing.parts, {}, &Part::name).begin(), listing.parts.end());
  if (!listing.has_markers) {
    listing.unfinished.assign(had_markers ? 1 : 0, root_.ends_with('/') ? root_ : root_ + '/');
  }
  std::ranges::sort(listing.unfinished);
  return std::move(listing);
}

std::vector<FolderValue> Location::folder_values(const Part& part) const {
  std::string_view file = part.name;
  std::vector<FolderValue> values;
  file.remove_prefix(file.starts_with(root_) ? root_.size() : file.size());
  for (std::size_t end = file.find('/'); end != std::string_view::npos; end = file.find('/')) {
    if (const std::size_t sign = file.find('='); sign > 0 && sign < end) {
      const std::string_view value = file.substr(sign + 1, end - sign - 1);
      const bool null = value == "__HIVE_DEFAULT_PARTITION__" || value == "NULL";
      values.push_back(
          {unescape(file.substr(0, sign)), null ? std::nullopt : std::optional(unescape(value))});
    }
    file.remove_prefix(end + 1);
  }
  return values;
}

}  // namespace cubit::source
