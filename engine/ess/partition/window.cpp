// Leaving out a call that only reads the rows can hide a violation, but never make one. So only the
// calls that may write them need to be complete.

#include "partition/window.hpp"

#include <algorithm>

#include "partition/links.hpp"

namespace plumbline::ess {
namespace {

/// What the calls of one shape have to do with the rows of one entity.
struct Bearing {
  bool names = false;
  bool refers = false;
  bool reads_unnamed = false;  ///< its answer may rest on a row that is not its recorded subject
  bool creates = false;
  bool removes = false;
  bool changes_unnamed = false;  ///< it may change a row that is not its subject
  bool creates_unnamed = false;  ///< it may make one
};

Bearing bearing_of(const Calls& calls, const Relevance& relevance, const Links& links,
                   const CallShape& shape, Index entity) {
  const Naming& naming = calls.naming(shape.command);
  const bool unnamed = shape.anonymous || naming.manifold;
  Bearing bearing;
  for (const Address& address : naming.addresses)
    bearing.names |= !shape.anonymous && address.entity == entity;
  for (const Tie& tie : links.ties)
    bearing.refers |= tie.use == Tie::Use::names && tie.entity == entity;
  bearing.reads_unnamed = bearing.refers || links.reads_any_row || !links.vias.empty() ||
                          (unnamed && std::ranges::any_of(naming.addresses, [](const Address& one) {
                             return one.input.field != none;
                           }));
  may_answer(calls.system(), shape, [&](const Outcome& outcome) {
    bearing.creates |= !unnamed && shape.outcome != none && creates(outcome, entity);
    bearing.removes |= removes(outcome, entity);
    for_each_effect(outcome, [&](const RowEffect& effect, const SetEffect* rows) {
      const auto is_key = [](const Assignment& set) { return set.field == identity_field; };
      if (effect.entity != entity) return;
      if (effect.effect == Effect::creates) {
        bearing.creates_unnamed |= unnamed;
      } else {
        bearing.changes_unnamed |= std::ranges::any_of(effect.sets, is_key) ||
                                   (rows != nullptr ? relevance.matters[rows->number] : unnamed);
      }
    });
    return false;
  });
  return bearing;
}

/// A row, and what the calls that name it show.
struct Life {
  std::vector<Bearing> bearings;  ///< by shape
  std::optional<ValueId> subject;
  bool removable = false;
  /// When the answered call that made it was invoked, unless it may have been made by another.
  std::optional<Instant> made_from;
};

}  // namespace

std::vector<CallId> calls_around(const Calls& calls, const Relevance& relevance,
                                 std::span<const TrackedRow> rows, std::optional<Instant> until) {
  const History& history = calls.history();
  const std::vector<Links> links = find_links(calls.system(), relevance, false);
  std::vector<Life> lives;
  for (const auto& [entity, identity] : rows) {
    Life& life = lives.emplace_back(Life{.subject = calls.find_subject(identity)});
    for (const CallShape& shape : calls.shapes()) {
      const bool occurs = calls.occurs(static_cast<Index>(life.bearings.size()));
      life.bearings.push_back(
          occurs ? bearing_of(calls, relevance, links[shape.command], shape, entity) : Bearing());
      life.removable |= life.bearings.back().removes;
    }
  }
  std::vector<bool> chosen(history.size());
  const auto for_each_bearing = [&](auto visit) {
    for (CallId call = 0; call < history.size(); ++call) {
      if (!calls.is_command(call)) continue;
      for (Life& life : lives)
        visit(call, life, life.bearings[calls.codes()[call] & ~Calls::detailed]);
    }
  };
  std::optional<Instant> horizon = until;
  for_each_bearing([&](CallId call, Life& life, const Bearing& bearing) {
    const bool names = bearing.names && life.subject == calls.subjects()[call];
    const bool answered = history.status[call] == Status::ok;
    if (!names &&
        !(answered && bearing.refers && life.subject &&
          std::ranges::count(history.values.items(history.input[call]), *life.subject) > 0)) {
      return;
    }
    chosen[call] = true;
    if (answered)
      horizon = std::max(horizon.value_or(history.returned[call]), history.returned[call]);
    if (names && bearing.creates && !life.removable) life.made_from = history.invoked[call];
  });
  const auto choose_writer = [&](CallId call, const Life& life, const Bearing& bearing) {
    const bool too_early = life.made_from && history.status[call] == Status::ok &&
                           history.returned[call] < *life.made_from;
    if (history.invoked[call] <= horizon && !too_early &&
        (bearing.changes_unnamed || (bearing.creates_unnamed && !life.made_from)))
      chosen[call] = true;
  };
  for_each_bearing(choose_writer);
  // The horizon covers only the calls that spell a row's name. The answer of a writer that reads
  // rows in any other way may rest on what was done to them after it.
  bool reads_later = false;
  for_each_bearing([&](CallId call, const Life& /*life*/, const Bearing& bearing) {
    reads_later |= chosen[call] && bearing.reads_unnamed && history.status[call] == Status::ok &&
                   history.returned[call] > horizon;
  });
  if (reads_later) {
    horizon = never;
    for_each_bearing(choose_writer);
  }
  std::vector<CallId> around;
  for (CallId call = 0; call < history.size(); ++call) {
    if (chosen[call]) around.push_back(call);
  }
  return around;
}

}  // namespace plumbline::ess
