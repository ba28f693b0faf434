#pragma once

#include <plumbline/formats.hpp>

#include "source.hpp"

namespace plumbline {

History read_ess_history(Source& source, const ReadOptions& options);
History read_jepsen_history(Source& source, const ReadOptions& options);

}  // namespace plumbline
