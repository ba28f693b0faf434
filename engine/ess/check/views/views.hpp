#pragma once

// Judges the view reads of a history whose commands are linearizable.
//
// A read is judged one row at a time, and each row may choose its own linearization. The read is
// right about a row if some linearization has a prefix that
//
//   1. ends in a state that shows the row exactly if the read lists it,
//   2. has only calls that were invoked before the read returned,
//   3. under read_your_writes, has each call that the reader had seen answered and that names the
//      row or changes whether the view shows it, and
//   4. if the view is eventual and has had time to converge, has every answered call. It may
//      have an unanswered call or not, so that excuses just the rows that the call could change.
//
// Under an open start the prefix may also end before the history begins, when a row may have been
// in any state.
//
// Nothing in that depends on which rows are searched together. read_search.hpp decides it for one
// read and one row. doubts.hpp passes most reads far more cheaply, and the rest go to that search.
// Neither knows ESS: ViewRules says all that they need, and rules.hpp makes it from a
// specification.

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/detail/watch.hpp>
#include <plumbline/options.hpp>
#include <plumbline/result.hpp>

namespace plumbline::ess {

/// Whether a state puts a row in the answer to a query.
enum class Visibility : std::uint8_t {
  hidden,
  shown,
  either,   ///< a read may list the row or leave it out
  depends,  ///< on stored values that were not recorded; ViewRules::observe tells the cases apart
  unsure,   ///< the model cannot tell
};

/// A position in ViewRules::queries.
using QueryId = std::uint32_t;

/// A view, with values for its parameters if it has any.
struct Query {
  std::string view;
  bool read_your_writes = false;
  /// Why its reads cannot be judged in full, such as `the view is an aggregate`; empty if they can.
  std::string shortfall;
  /// Whether its rows are identities. If they are, a read is judged as far as it can be.
  bool lists_rows = true;
  /// Whether it shows a row that no call names and no partition can have made.
  Visibility unnamed_rows = Visibility::hidden;
  /// A query that no read makes, and that hides a row only where this one does. It has the
  /// parameters that select rows by equality, and leaves the others open. A query that has none
  /// is its own family.
  std::optional<QueryId> family;
};

/// What one read says of one row.
struct Observation {
  CallId read;
  QueryId query;
  ValueId row;
  bool shown;
};

/// What an answered call has to do with a row of a query's entity.
enum class Bearing : std::uint8_t {
  unrelated,
  may_change,  ///< it does not name the row, but changes rows that it does not name
  names,       ///< it names the row
};

/// A position in Reads::all, which is in the order of the file.
using ReadId = std::uint32_t;

class Reads;
struct ViewRules;

/// The calls of one partition, and the rows that are judged by them.
struct RowReads {
  const ViewRules& rules;
  const Reads& reads;
  std::span<const CallId> calls;
  std::span<const ValueId> rows;
  std::uint64_t budget;
  /// Whether a read is wrong about a row, whatever the other rows hold. That costs a pass over the
  /// history, which goes to the meter.
  std::function<bool(ValueId row, ReadId, Meter&)> refutes;
};
/// Returns true if it has shown every read to be right about the rows. It adds to `steps`.
using ExplainAll = std::function<bool(const RowReads&, std::uint64_t& steps)>;

/// What judging reads needs to know beyond the bound model. Each function is called from many
/// threads. A Machine is one of the model's, loaded as Fidelity::merged, which must keep apart the
/// states that differ in what a query shows.
struct ViewRules {
  struct Read {
    CallId call;
    QueryId query;
    std::optional<std::span<const ValueId>> rows;  ///< nothing if none were recorded
  };

  std::vector<Query> queries;
  /// Ascending. Every other call of the history is a command.
  std::vector<Read> reads;
  /// How many reads a client makes of an eventual view, after the last write, before it must have
  /// converged.
  std::uint64_t settle = 4;

  /// The row that a call names, or `absent`.
  std::function<ValueId(CallId)> subject;
  std::function<Bearing(CallId, QueryId, ValueId row)> bearing;
  /// The row that an unanswered creation made counts as `row`.
  std::function<Visibility(Machine&, StateId, QueryId, ValueId row)> visibility;
  /// Adds the families for which a row may be anything but hidden in a state, and perhaps others.
  std::function<void(Machine&, StateId, ValueId row, std::vector<QueryId>&)> candidates;
  /// Adds the cases of a state in which all the observations are true.
  std::function<void(Machine&, StateId, std::span<const Observation>, Successors&)> observe;
  /// Whether a row may have existed before the history began.
  std::function<bool(QueryId, ValueId row)> has_past = [](QueryId, ValueId) { return false; };
  /// If set: the key of the partition that may make a row although no call names it.
  std::function<std::optional<ValueId>(QueryId, ValueId row)> maker;
  /// If set, it is tried on each partition before the screen.
  ExplainAll explain_all;
  /// If set: a model of one row up to the return of a read, in which all other rows may hold
  /// anything. It has at most one partition, and only its violations count.
  std::function<std::unique_ptr<BoundModel>(const Observation&)> row_alone;

  /// The unanswered creations that name no subject, ascending, whichever partition holds them. Each
  /// may be loaded with the calls of any one subject, or alone.
  std::vector<CallId> unanswered_creations;
  /// Whether a step may also do what no call did, such as firing a binding.
  bool has_background_steps = false;
};

/// Judges the reads, once `result` holds the verdict on the commands. All calls that name one row
/// must lie in one of `partitions`, and no read in any.
///
/// It always lists the reads that cannot be judged. After a pass it judges the others with what is
/// left of `options.budget`, and may turn the result into an unknown, or a violation that is
/// complete with its explanation. If that was found with ViewRules::row_alone, it returns the
/// model.
std::unique_ptr<BoundModel> judge_reads(const BoundModel& model, const Partitions& partitions,
                                        const ViewRules& rules, const Options& options,
                                        Watch& watch, Result& result);

}  // namespace plumbline::ess
