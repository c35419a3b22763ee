#pragma once

#include <span>
#include <vector>

#include "source/messages/format.hpp"

namespace cubit::source {

/// The columns that `samples` seem to have, with those derived from the event time if the format names one.
/// The format needs no columns. Messages that cannot be read are passed over; a plug-in gets no suggestion.
std::vector<ColumnDefinition> suggest_columns(const MessageFormat& format, std::span<const Message> samples);

}  // namespace cubit::source
