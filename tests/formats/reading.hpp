#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include <plumbline/formats.hpp>

namespace plumbline::testing {

/// Reads `text` in pieces of about `piece_bytes`.
History read_in_pieces(std::string_view text, const ReadOptions& options, std::size_t piece_bytes);

/// One line a call: `client operation[key] input -> output invoked..returned`, with `fail` or `?`
/// in place of an output that there is not.
std::string listing(const History& history);

/// The listing, or the code and the text of the refusal. Checks that many sizes of piece agree.
std::string outcome(std::string_view text, const ReadOptions& options = {});

/// Whether each of `parts`, which are parted by `|`, stands in `text`.
bool mentions(std::string_view text, std::string_view parts);

/// `text` with each `from` replaced.
std::string replaced(std::string text, std::string_view from, std::string_view to);

}  // namespace plumbline::testing
