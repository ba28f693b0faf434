#pragma once

// How explanations and reports put calls and long texts into words.

#include <cstddef>
#include <span>
#include <string>
#include <string_view>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/result.hpp>

namespace plumbline::explaining {

/// A longer state is not spelled out, if the part that matters is known.
inline constexpr std::size_t short_state = 40;

/// The text in about `most` bytes, with `...` for its middle. No character is split.
std::string abridged(std::string_view text, std::size_t most = 90);
/// The same, but it keeps the text's start and the part around `place`.
std::string abridged_around(std::string_view text, std::size_t place, std::size_t most);
/// One of some calls in about `most` bytes. It keeps what `differences` says that the call saw, or
/// else the part in which it departs from the most similar of `others`.
std::string abridged_among(std::string_view text, std::span<const std::string> others,
                           std::span<const Difference> differences, std::size_t most);
/// The number of bytes that two texts share at their start.
std::size_t common_prefix(std::string_view a, std::string_view b);

std::string client_name(const History& history, ValueId client);

/// An open call is cited without its answer.
CitedCall cite(const BoundModel& model, Entry entry);

/// A call within a sentence: its words in backticks, and its place.
std::string mention(const BoundModel& model, CallId call);
/// The same, but without the answer of an open entry, and with nothing of `differences` cut.
std::string mention(const BoundModel& model, Entry entry,
                    std::span<const Difference> differences = {});

}  // namespace plumbline::explaining
