#pragma once

// A specification in a format after ess/23 may use constructs that cannot be executed here. They
// stop only the commands and views that depend on them.

#include "ir/words.hpp"

namespace plumbline::ess {

/// The IR with `unsupported` on each declaration that depends on a construct of a later format: one
/// that the lowering marked, or an unknown key of the document, a type, an entity or a message.
Value with_later_constructs_marked(const Value& ir);

/// Throws Unsupported if `written` is so marked, or if it has a key that is not known.
void require_known_keys(const Value& written, Words known);

}  // namespace plumbline::ess
