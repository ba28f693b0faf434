#pragma once

// How explanations and reports put calls and long texts into words.

#include <cstddef>
#include <string>
#include <string_view>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/result.hpp>

namespace plumbline::explaining {

/// The text in about `most` bytes, with `...` for its middle. No character is split.
std::string abridged(std::string_view text, std::size_t most = 90);

/// A few bytes on either side of a place in a text, with `...` for the rest.
std::string around(std::string_view text, std::size_t place);

std::string client_name(const History& history, ValueId client);

/// An open call is cited without its answer.
CitedCall cite(const BoundModel& model, Entry entry);

/// A call within a sentence: its words in backticks, and its place.
std::string mention(const BoundModel& model, CallId call);

}  // namespace plumbline::explaining
