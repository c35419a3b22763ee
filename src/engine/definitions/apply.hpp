#pragma once

#include "engine/definitions/labels.hpp"
#include "engine/definitions/resolve.hpp"
#include "engine/reports.hpp"
#include "model/definition.hpp"

namespace cubit::engine {

/// The project that `name` stands for, which is empty if it is new.
Project current_project(Home& home, std::string name);

/// Engine::apply, of definitions that have been read already. `request.path` is not used.
ApplyReport apply_definitions(Home& home, const ProjectDefinition& written, const ApplyRequest& request,
                              const Schemas& inspected = {}, const Authorship& authorship = {});

/// Stores `next`, which has every cube of `old`. Throws Outdated if `old` is no longer what is stored.
ApplyReport replace_project(Home& home, const Project& old, const Project& next, const ApplyRequest& request,
                            const Authorship& authorship);

}  // namespace cubit::engine
