#pragma once

#include <plumbline/history.hpp>

namespace plumbline {

/// A client may choose what it writes, and tell only on completion. Gives each update that was
/// invoked with nil the value of its completion as its input, and notes that if there was any.
void take_late_arguments(History& history);

}  // namespace plumbline
