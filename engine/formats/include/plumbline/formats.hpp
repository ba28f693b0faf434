#pragma once

// Reading and writing histories: Jepsen in every spelling, ess-history, and logs of calls.

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include <plumbline/detail/machine.hpp>
#include <plumbline/detail/watch.hpp>
#include <plumbline/history.hpp>

namespace plumbline {

/// What a reader knows of a call when it asks whether to keep it. Valid during that question only.
struct CallOutline {
  std::string_view key;  ///< the same bytes for equal keys; empty if there is none
  // The rest is for ess-history only.
  std::string_view operation;
  Status status = Status::ok;
  Instant invoked = 0;
  Instant returned = never;
  Uuid id{};
  std::optional<Uuid> retry_of;
  std::string_view outcome;
  bool arranges = false;  ///< it has the key `arranged`
};

/// What orders the events of a Jepsen file.
enum class Order : std::uint8_t {
  file,  ///< their position in it
  time,  ///< their `time` fields
};

struct ReadOptions {
  /// If set, the file must be an ess-history document recorded against this digest.
  std::optional<std::string> spec_digest;
  /// A sentence to add to the refusal for another digest.
  std::string digest_hint;
  /// Whether Jepsen values are `[key value]` pairs. If unset, the file must settle it.
  std::optional<bool> independent;
  /// If set, says whether a call goes into the History. It is asked once a call, in the order of
  /// the file, from any thread but never from two at once, and must keep the original of a retry
  /// that it keeps. A call left out is still validated and takes no lasting memory. Lines, instants
  /// and notes are those of the whole file.
  std::function<bool(const CallOutline&)> keep;

  /// If unset, position orders the events, and a file whose times contradict that is refused.
  std::optional<Order> order;
  /// How far the clocks of two clients may differ, in the unit of the file's times, or in seconds
  /// if those are dates. It implies Order::time. See History::allow_clock_skew().
  std::optional<double> clock_skew;
  /// New names for operations, by their names in the file. No new name may itself be renamed.
  std::map<std::string, std::string> rename;
  /// If set, the file is a log of calls, and this is the path of the adapter that describes it.
  /// Of the other options, only `spec_digest`, `clock_skew` and `rename` then count.
  std::optional<std::string> adapter;
};

/// Reads an ess-history document or a Jepsen history in any spelling, recognised by its content.
/// `path` may name a pipe, or be `-` for standard input. A large file is parsed on the caller's TBB
/// arena, and the result does not depend on its threads.
///
/// Throws Refusal, whose text names the place but not the file, or Interrupted. Memory is charged
/// to the watch only until the call returns.
History read_history(const std::string& path, const ReadOptions& options, Watch& watch);
History read_history(const std::string& path, const ReadOptions& options = {});

/// Reads files that several processes recorded as one history, merged by `time`. A process number
/// that occurs in several files stands for a different client in each. Throws as read_history()
/// does, and the text of a Refusal names the file.
History read_joined(std::span<const std::string> paths, const ReadOptions& options, Watch& watch);
History read_joined(std::span<const std::string> paths, const ReadOptions& options = {});

/// As read_history(), for the contents of a file.
History parse_history(std::string_view text, const ReadOptions& options, Watch& watch);
History parse_history(std::string_view text, const ReadOptions& options = {});

enum class Format : std::uint8_t {
  ess,         ///< one compact ess-history document; only for a history that has `ess`
  json_lines,  ///< one Jepsen event a line
  edn,         ///< the same, keeping keywords, sets and bytes that are not UTF-8
};

/// Some calls of a history, in any order, or all of them with the nemesis events. An open call is
/// written as unanswered, and an optional one as it was recorded.
using Selection = std::optional<std::span<const Entry>>;
inline constexpr Selection whole_history = std::nullopt;

/// `ess` for an ESS history; otherwise `json_lines`, unless that would change a value.
Format faithful_format(const History& history, Selection calls = whole_history);

/// Gives the text of a file to `sink`, part by part. In its faithful format and with the options
/// that read `history`, the file reads back with the same keys, values and precedence.
void write_history(const History& history, Selection calls, Format format,
                   const std::function<void(std::string_view)>& sink);

/// The text of the file, in the faithful format.
std::string history_text(const History& history, Selection calls = whole_history);

/// Replaces the file with that text, or throws Refusal and leaves it as it was.
void save_history(const std::string& path, const History& history, Selection calls = whole_history);

/// For a JSON report: the ess-history document, or else an array of Jepsen events.
Value history_value(const History& history, Selection calls = whole_history);

}  // namespace plumbline
