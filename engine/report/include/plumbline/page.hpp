#pragma once

// Draws a history and its result as a web page, with one lane for each client.

#include <optional>
#include <string>
#include <string_view>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/options.hpp>
#include <plumbline/result.hpp>

namespace plumbline {

struct PageOptions {
  /// What to call the history, such as the name of its file.
  std::string title;
  /// The subject to draw, as a report spells it. By default a small history is drawn whole, and a
  /// large one by the subject that decided it, or else by its first.
  std::optional<std::string> subject;
  /// The call around which a large history is drawn, by the number or id that a report gives as its
  /// place. By default it is the failing call. It also picks the subject, if none is given.
  std::optional<std::string> around;
  /// About how many calls to draw. By default up to 400 are drawn whole, and 100 of any more.
  std::optional<std::size_t> window;
  /// The limits for finding the orders that the result does not hold.
  Options limits;
};

/// Returns one HTML document of under 2 MB that draws the calls in lanes, with no script and
/// nothing to fetch. `result` must come from `model`. Throws Refusal (`page.subject`) for an
/// unknown subject, and (`page.around`) for an unknown call.
std::string lanes_page(const BoundModel& model, const Result& result,
                       const PageOptions& options = {});

/// Says whether a text starts as those of lanes_page() do, and so is ours to replace.
bool is_lanes_page(std::string_view text);

}  // namespace plumbline
