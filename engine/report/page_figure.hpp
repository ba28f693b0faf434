#pragma once

#include <cstddef>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/result.hpp>

#include "explain/trials.hpp"

// What the lanes page draws, and the steps from a result to its markup.
namespace plumbline::page {

struct DrawnCall {
  CallId call = no_call;
  bool open = false;
  std::string subject;
  std::string words;         ///< see call_words(); printable
  std::size_t position = 0;  ///< in its subject's order, from 1; 0 if it has no place there
  std::string state;         ///< after it, if it has a place
};

/// One drawing, with its table.
struct Figure {
  std::vector<DrawnCall> calls;  ///< ascending
  CallId focus = no_call;        ///< in view at first
  CallId failing = no_call;
  CallId conflicting = no_call;
  bool several_subjects = false;
  std::span<const Difference> differences;  ///< which no label may cut
  /// The invocations of the calls that a window leaves out.
  std::vector<Instant> omitted;
  /// The shrunk history does not account for clients that make none of its calls.
  bool is_shrunk = false;
};

/// Which lane each client is drawn in. A Jepsen process takes over the lane of one that retired.
struct Lanes {
  std::unordered_map<ValueId, ValueId> first_client;  ///< of the lane, by client
  std::vector<ValueId> first_clients;                 ///< in order; only the first few if many
  std::uint64_t count = 0;
};
Lanes assign_lanes(const History& history);
/// Above this many lanes, those with no calls are only counted.
inline constexpr std::size_t most_idle_lanes = 16;
/// Numbers by value, and then other clients as they first came.
bool lane_before(const History& history, ValueId a, ValueId b);

/// Up to `whole` calls are all drawn, and about `window` of any more.
struct Extent {
  std::size_t whole;
  std::size_t window;
};
/// The `pinned` calls, and those around the return of `focus`, or the first if that is `no_call`.
Figure window_of(const History& history, std::span<const CallId> calls, CallId focus,
                 std::span<const CallId> pinned, Extent extent);

/// Gives the drawn calls that `order` holds their places, and the states after them if the order
/// can be replayed that far.
void mark_order(const BoundModel& model, std::span<const Entry> entries,
                std::span<const CallId> order, explaining::Trials& trials, Figure& figure);

/// The words of each drawn call in about `most` bytes, without cutting what sets it apart.
std::vector<std::string> abridged_words(const Figure& figure, std::size_t most);

/// The drawing, in a box that scrolls.
std::string lanes_markup(const BoundModel& model, const Lanes& lanes, const Figure& figure);

/// A user's text, at most about `most` bytes of it, as the content of an element or attribute.
std::string escaped(std::string_view text, std::size_t most = 200);
/// What `data-operation` holds: ESS's operation id, or else the call's number from 0.
std::string operation_id(const History& history, CallId call);
/// The client, and its node if the history has one.
std::string client_words(const History& history, CallId call);
/// The call with its answer, or what became of it.
std::string call_words(const BoundModel& model, const DrawnCall& drawn);

}  // namespace plumbline::page
