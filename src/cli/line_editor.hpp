#pragma once

#include <memory>
#include <optional>
#include <string>

namespace cubit::cli {

/// Reads lines from a terminal, with editing and a history that is kept in a file.
class LineEditor {
 public:
  explicit LineEditor(std::string history_path);
  LineEditor(const LineEditor&) = delete;
  LineEditor& operator=(const LineEditor&) = delete;
  ~LineEditor();

  /// The next line with its line break; an empty string after Ctrl-C; nothing after Ctrl-D.
  std::optional<std::string> read(std::string prompt);
  void remember(const std::string& entry);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace cubit::cli
