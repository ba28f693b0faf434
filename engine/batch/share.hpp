#pragma once

// Reading the part of a history that belongs to one shard.

#include <string>
#include <string_view>
#include <vector>

#include "shard.hpp"

namespace plumbline {

/// Whether a subject is the shard's. The answer is the same on every machine.
bool owns(const Shard& shard, std::string_view subject);

/// The part of a history that one shard checks.
struct Share {
  History history;
  /// By call, whether another shard counts it, so that sums are those of the whole. Empty if none.
  std::vector<bool> borrowed;
};

Share read_builtin_share(const std::string& path, const FileCheck& check, const Shard& shard,
                         Watch& watch);
Share read_ess_share(const std::string& path, const FileCheck& check, const Shard& shard,
                     Watch& watch);

}  // namespace plumbline
