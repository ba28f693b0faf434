#pragma once

// What a long check says about itself in a log.

#include <string>
#include <string_view>

#include <plumbline/options.hpp>

namespace plumbline {

/// One line, with no newline, on how far a check has come and what would help. The progress counts
/// `unit`, such as `calls` or `histories`.
std::string progress_line(const Progress& progress, std::string_view unit, double seconds);

}  // namespace plumbline
