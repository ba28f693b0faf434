#pragma once

#include <plumbline/formats.hpp>

#include "io/source.hpp"

namespace plumbline {

/// Recognises the format and reads the history.
History read_source(Source& source, const ReadOptions& options);

History read_ess_history(Source& source, const ReadOptions& options);
History read_jepsen_history(Source& source, const ReadOptions& options);

}  // namespace plumbline
