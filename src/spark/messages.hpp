#pragma once

#include <functional>
#include <nlohmann/json_fwd.hpp>
#include <span>
#include <string>

#include "storage/segment.hpp"

/// Files that a process on another machine may be waiting for.
namespace cubit::spark {

std::string unique_suffix();

/// The file appears whole or not at all, in place of any other of that name.
void write_whole(const std::string& path, const std::function<void(WritableFile&)>& fill);
void write_message(const std::string& path, const nlohmann::json& message);

/// Null if there is none yet.
nlohmann::json read_message(const std::string& path);

std::vector<std::shared_ptr<const Segment>> open_all(std::span<const std::string> paths);

}  // namespace cubit::spark
