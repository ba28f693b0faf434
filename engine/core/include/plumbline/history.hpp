#pragma once

// A history is what the clients of a system saw: each call, its answer, and when it began and
// ended. Build one with History::add() or a Recorder, or read one with <plumbline/formats.hpp>.

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <plumbline/detail/column.hpp>
#include <plumbline/detail/value_pool.hpp>

namespace plumbline {

/// A call is known by its row in its History, from 0.
using CallId = std::uint32_t;
inline constexpr CallId no_call = std::numeric_limits<CallId>::max();
/// A history may hold this many calls.
inline constexpr std::size_t max_calls = std::size_t{1} << 30;

/// Only the order of instants matters. A call precedes another when it returned strictly before
/// the other was invoked, so equal instants are concurrent.
using Instant = std::int64_t;
inline constexpr Instant never = std::numeric_limits<Instant>::max();

enum class Status : std::uint8_t {
  ok,          ///< took effect once, within its interval
  failed,      ///< had no effect and showed nothing
  unanswered,  ///< took effect at any time after its invocation, or never
};

/// Holds one call with its values spelled out. Calls with different keys act on different objects.
struct Call {
  Value client = 0;
  std::string operation;
  std::optional<Value> key;
  Value input;
  Value output;
  Instant invoked = 0;
  Instant returned = never;
  Status status = Status::ok;
};

/// Records something that the fault injector did. It is drawn, and plays no part in a verdict.
struct NemesisEvent {
  Instant at = 0;
  ValueId operation = absent;
  ValueId value = absent;
};

using Uuid = std::array<std::uint8_t, 16>;
/// Returns the usual 8-4-4-4-12 digits, in lower case.
std::string to_string(const Uuid& id);

/// Holds the optional keys of one ess-history operation, apart from `input`.
struct EssDetail {
  CallId call = no_call;
  CallId retry_of = no_call;
  ValueId rows = absent;           ///< an array of strings
  ValueId decision_time = absent;  ///< a string
  ValueId events = absent;         ///< an array of objects
  ValueId arranged = absent;       ///< an array of strings
};

/// Keeps what an ess-history document holds beyond the columns of a History.
struct EssDocument {
  int format = 1;
  Uuid history_id{};
  std::string spec_digest;
  std::uint64_t seed = 0;
  std::uint64_t clients = 1;
  Column<Uuid> operation_ids;
  std::vector<EssDetail> details;  ///< sorted by call; only for calls that have any

  /// Returns nullptr for a call that has no optional key.
  [[nodiscard]] const EssDetail* detail(CallId call) const;
};

/// Says how a Jepsen file gave its keys, so that a part of it can be written the same way.
enum class KeySpelling : std::uint8_t {
  field,           ///< in `:key`, or not at all
  declared_pairs,  ///< `[key value]`, as the user said
  inferred_pairs,  ///< `[key value]`, as the file's reads showed
};

/// Says how to read instants that are recorded times, and not the positions of events in a file.
struct Clock {
  /// The instants in one unit of the recorded times. It is above 1 if those have fractions.
  Instant per_unit = 1;
  /// How far the clocks of two clients may differ. It has been added to the return of every call.
  Instant skew = 0;
  /// Whether a call also precedes each call on its key that its client invoked once it had
  /// returned, however their instants overlap.
  bool client_order = false;
};

struct CallCounts {
  std::size_t ok = 0;
  std::size_t failed = 0;
  std::size_t unanswered = 0;
};

/// Holds recorded calls as flat columns of equal length, in the order of their file, which need not
/// be the order of their instants.
struct History {
  ValuePool values;

  Column<ValueId> client;
  Column<ValueId> operation;  ///< a string: Jepsen's `:f`, or ESS's command
  Column<ValueId> key;        ///< the subject, or `absent`; a keyword is held as a string
  Column<ValueId> input;      ///< the invocation's value; `absent` if ESS recorded none
  /// The completion's value or ESS's outcome. A call that is not ok has `absent`, unless the reader
  /// has marked its error or its lack of an argument here for the built-in models.
  Column<ValueId> output;
  Column<Instant> invoked;   ///< for Jepsen with no `clock`, the event's position in the file
  Column<Instant> returned;  ///< a deadline only if ok; otherwise when the client gave up, or never
  Column<Status> status;

  /// The lines of each call's two events, from 1, or 0 for no event. Empty if there is no file.
  Column<std::uint32_t> invoked_line;
  Column<std::uint32_t> returned_line;
  /// The name of each call's file. Empty unless several files were joined.
  Column<ValueId> file;
  /// The id that a log gave each call, or `absent`. Empty unless the history is from such a log.
  Column<ValueId> request_id;
  /// The node that each call was sent to, or `absent`. It ends with the last call that has one.
  Column<ValueId> node;

  std::vector<NemesisEvent> nemesis;
  std::optional<EssDocument> ess;
  KeySpelling key_spelling = KeySpelling::field;
  std::optional<Clock> clock;
  /// The ok updates that were invoked with nil and took their input from their output, ascending.
  std::vector<CallId> late_arguments;
  /// Whether the file has an ok call that is not here, as when a shard reads only its share.
  bool ok_call_left_out = false;
  /// What the reader settled that the user did not, for the report to say.
  std::vector<std::string> notes;

  [[nodiscard]] std::size_t size() const { return status.size(); }
  /// Appends a call. Throws Refusal if it is ok and returns before it is invoked, or never.
  CallId add(const Call& call);
  /// Drops the calls whose flag is false, and numbers the others afresh. Not for an ESS history.
  void keep_only(const std::vector<bool>& kept);
  /// Declares that the clocks of different clients may differ by up to `skew` instants. A call then
  /// precedes another client's only if it returned more than `skew` before that was invoked, and
  /// each client's own order on a key still holds. Call it after the last add(). Throws Refusal if
  /// `skew` is negative or would take an instant past 64 bits.
  void allow_clock_skew(Instant skew);

  /// Returns a copy of a call. `id` must be below size().
  [[nodiscard]] Call call(CallId id) const;
  /// Says where a user finds the call: `line 12`, `operation <uuid>` or `call 7`.
  [[nodiscard]] std::string place(CallId id) const;
  /// Counts the calls of each status, in linear time.
  [[nodiscard]] CallCounts counts() const;
  /// Returns about how much memory the history holds.
  [[nodiscard]] std::size_t bytes() const;
};

}  // namespace plumbline
