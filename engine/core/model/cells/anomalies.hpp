#pragma once

// Names a violation among transactions as Adya (1999) and Elle do. It only words a violation that
// the search has proven, and plays no part in the verdict.

#include <optional>
#include <span>

#include "model/cells/transactions.hpp"

namespace plumbline::builtin {

/// Nothing if a few entries show none of the known anomalies, as may be so where values repeat.
std::optional<Reason> name_anomaly(const Transactions& model, std::span<const Entry> entries,
                                   CallId failing);

}  // namespace plumbline::builtin
