#pragma once

#include <string>
#include <string_view>

#include "model/definition.hpp"

/// Definitions as YAML; docs/modelling.md has the keys.
///
/// Reading checks form alone. Whether the tables and models that it names exist is for the caller to check,
/// as they may come from another file. A mistake is a UserError with the file, the line and the nearest
/// valid name: kInvalidDefinition, kUnsupported for a feature that cubit lacks, or kLimitExceeded.
namespace cubit {

/// Tables' paths come back absolute, resolved against the file's folder. kNotFound if there is no such file.
ProjectDefinition read_yaml_file(const std::string& path);

/// As `read_yaml_file`, if `path` held `yaml`.
ProjectDefinition parse_yaml(std::string_view yaml, const std::string& path);

/// YAML that reads back as the same definitions.
std::string to_yaml(const ProjectDefinition& project);

/// `text` as a YAML value on one line, in quotes if it needs them.
std::string yaml_scalar(const std::string& text);

}  // namespace cubit
