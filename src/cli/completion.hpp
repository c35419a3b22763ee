#pragma once

#include <span>
#include <string>

namespace CLI {  // NOLINT(readability-identifier-naming)
class App;
}

namespace cubit::cli {

/// What the last of `words` may become, for the shells' scripts in packaging/completions: a line of
/// "word:description" for each command, option or choice. Empty where a name or a path goes.
std::string completions(const CLI::App& program, std::span<const char* const> words);

}  // namespace cubit::cli
