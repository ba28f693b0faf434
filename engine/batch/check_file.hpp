#pragma once

// The step that single files, batches and shards share.

#include <functional>

#include "batch.hpp"

namespace plumbline {

/// Checks the history that `read` gives, in the caller's TBB arena, as check_file() does.
CheckedFile read_and_check(const std::function<History()>& read, const FileCheck& check,
                           Watch& watch);

}  // namespace plumbline
