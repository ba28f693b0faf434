#pragma once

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

/// A call's row in its History.
using CallId = std::uint32_t;
inline constexpr CallId no_call = std::numeric_limits<CallId>::max();
/// The most calls that a history may hold.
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

/// One call, with its values spelled out.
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

/// Something that the fault injector did. It is drawn, and plays no part in a verdict.
struct NemesisEvent {
  Instant at = 0;
  ValueId operation = absent;
  ValueId value = absent;
};

using Uuid = std::array<std::uint8_t, 16>;
std::string to_string(const Uuid& id);

/// The optional keys of one ess-history operation, apart from `input`.
struct EssDetail {
  CallId call = no_call;
  CallId retry_of = no_call;
  ValueId rows = absent;           ///< an array of strings
  ValueId decision_time = absent;  ///< a string
  ValueId events = absent;         ///< an array of objects
  ValueId arranged = absent;       ///< an array of strings
};

/// What an ess-history document holds beyond the columns of a History.
struct EssDocument {
  int format = 1;
  Uuid history_id{};
  std::string spec_digest;
  std::uint64_t seed = 0;
  std::uint64_t clients = 1;
  Column<Uuid> operation_ids;
  std::vector<EssDetail> details;  ///< sorted by call; only for calls that have any

  [[nodiscard]] const EssDetail* detail(CallId call) const;
};

/// How a Jepsen file gave its keys, so that a part of it can be written the same way.
enum class KeySpelling : std::uint8_t {
  field,           ///< in `:key`, or not at all
  declared_pairs,  ///< `[key value]`, as the user said
  inferred_pairs,  ///< `[key value]`, as the file's reads showed
};

struct CallCounts {
  std::size_t ok = 0;
  std::size_t failed = 0;
  std::size_t unanswered = 0;
};

/// Recorded calls as flat columns of equal length, in the order of their file, which need not be
/// the order of their instants.
struct History {
  ValuePool values;

  Column<ValueId> client;
  Column<ValueId> operation;  ///< a string: Jepsen's `:f`, or ESS's command
  Column<ValueId> key;        ///< the subject, or `absent`; a keyword is held as a string
  Column<ValueId> input;      ///< the invocation's value; `absent` if ESS recorded none
  Column<ValueId> output;     ///< the completion's value or ESS's outcome; `absent` unless ok
  Column<Instant> invoked;    ///< for Jepsen, the event's position in the file
  Column<Instant> returned;  ///< a deadline only if ok; otherwise when the client gave up, or never
  Column<Status> status;

  /// The lines of each call's two events, from 1, or 0 for no event. Empty if there is no file.
  Column<std::uint32_t> invoked_line;
  Column<std::uint32_t> returned_line;

  std::vector<NemesisEvent> nemesis;
  std::optional<EssDocument> ess;
  KeySpelling key_spelling = KeySpelling::field;
  /// What the reader settled that the user did not, for the report to say.
  std::vector<std::string> notes;

  [[nodiscard]] std::size_t size() const { return status.size(); }
  /// Appends a call. Throws Refusal if it is ok and returns before it is invoked, or never.
  CallId add(const Call& call);
  [[nodiscard]] Call call(CallId id) const;
  /// Where a user finds the call: `line 12`, `operation <uuid>` or `call 7`.
  [[nodiscard]] std::string place(CallId id) const;
  [[nodiscard]] CallCounts counts() const;
  [[nodiscard]] std::size_t bytes() const;
};

}  // namespace plumbline
