#include "bindings.hpp"

#include <algorithm>
#include <utility>

#include <plumbline/refusal.hpp>

namespace plumbline::ltl {
namespace {

constexpr std::size_t most_open_bindings = 4'000'000;

}  // namespace

std::vector<StateId> Bindings::stages() const {
  std::vector<StateId> stages;
  stages.reserve(groups_.size());
  for (const auto& [stage, group] : groups_) stages.push_back(stage);
  return stages;
}

Validity Bindings::validity(const Automaton& automaton) const {
  Validity least = Validity::definitely_true;
  for (const auto& [stage, group] : groups_) least = least & automaton[stage].validity;
  return least;
}

void Bindings::add(const Automaton& automaton, Obligation obligation) {
  if (automaton[obligation.stage].validity == Validity::definitely_true) return;
  const MemberId id = vacant_.empty() ? members_.size() : vacant_.back();
  Member member{.identity = obligation_hash(obligation)};
  // After a collision of hashes the newcomer goes unlisted here: at worst a copy of it is kept too.
  const auto [duplicate, first] = by_identity_.try_emplace(member.identity, id);
  if (!first && same_obligation(automaton, members_[duplicate->second].obligation, obligation))
    return;
  if (size() == most_open_bindings) {
    throw Refusal("ltl.limit",
                  "more than 4000000 obligations of `bind` are open at once; give them a deadline "
                  "with `within` or `throughout`");
  }

  const RegisterUses& uses = automaton.uses(obligation.stage);
  for (const RegisterUses::Use& use : uses.captures) {
    const std::uint64_t key = obligation.registers[use.id].capture.hash;
    auto& holders = by_key_[key];
    if (!holders.empty() && holders.back() == id) continue;
    member.listings.push_back({key, static_cast<std::uint32_t>(holders.size())});
    holders.push_back(id);
  }
  if (!uses.clocks.empty()) {
    std::uint64_t due = ~std::uint64_t{0};
    for (const auto& [clock, count] : uses.clocks) {
      due = std::min(due, obligation.registers[clock].start + count);
    }
    member.alarm = alarms_.emplace_hint(alarms_.end(), due, id);
  }
  std::vector<MemberId>& group = groups_[obligation.stage];
  member.place_in_group = group.size();
  group.push_back(id);

  member.obligation = std::move(obligation);
  if (vacant_.empty()) {
    members_.push_back(std::move(member));
  } else {
    members_[id] = std::move(member);
    vacant_.pop_back();
  }
}

void Bindings::remove(MemberId id) {
  Member& member = members_[id];
  for (const auto [key, place] : member.listings) {
    const auto holders = by_key_.find(key);
    const MemberId moved = holders->second[place] = holders->second.back();
    for (Listing& listing : members_[moved].listings) {
      if (listing.key == key) listing.place = place;
    }
    holders->second.pop_back();
    if (holders->second.empty()) by_key_.erase(holders);
  }
  const auto group = groups_.find(member.obligation.stage);
  const MemberId moved = group->second[member.place_in_group] = group->second.back();
  members_[moved].place_in_group = member.place_in_group;
  group->second.pop_back();
  if (group->second.empty()) groups_.erase(group);

  if (const auto listed = by_identity_.find(member.identity);
      listed != by_identity_.end() && listed->second == id) {
    by_identity_.erase(listed);
  }
  if (member.alarm) alarms_.erase(*member.alarm);
  member.obligation.registers.clear();
  vacant_.push_back(id);
}

/// Notes the members whose keys the state mentions. False if the others may change too.
bool Bindings::find_by_key(Automaton& automaton, Valuation& valuation, StateId stage) {
  const Program& program = automaton.residuals().program();
  const Obligation representative;
  bool all_keyed = true;
  const auto ask = [&](const Question& question) {
    if (question.kind == Question::Kind::atom) return valuation.answer(question, representative);
    if (question.kind == Question::Kind::elapsed) return false;
    all_keyed = all_keyed && question.kind == Question::Kind::bound_atom &&
                program.atoms[question.subject].atom->key && question.registers[0] < new_clock;
    if (!all_keyed) return false;
    const auto holders = by_key_.find(valuation.key(program.atoms[question.subject]));
    if (holders != by_key_.end()) {
      concerned_.insert(concerned_.end(), holders->second.begin(), holders->second.end());
    }
    return false;
  };
  try {
    return automaton.step(stage, ask) == stage && all_keyed;
  } catch (...) {
    // There may be no real representative. If there is, the atom throws again when that one is
    // stepped.
    return false;
  }
}

void Bindings::step(Automaton& automaton, Valuation& valuation) {
  concerned_.clear();
  for (const auto& [stage, group] : groups_) {
    if (group.size() == 1 || !find_by_key(automaton, valuation, stage)) {
      concerned_.insert(concerned_.end(), group.begin(), group.end());
    }
  }
  for (auto alarm = alarms_.begin(); alarm != alarms_.end() && alarm->first <= valuation.position();
       ++alarm) {
    concerned_.push_back(alarm->second);
  }
  std::sort(concerned_.begin(), concerned_.end());
  concerned_.erase(std::unique(concerned_.begin(), concerned_.end()), concerned_.end());

  successors_.clear();
  for (const MemberId id : concerned_) {
    const Obligation& obligation = members_[id].obligation;
    const StateId reached = automaton.step(obligation.stage, [&](const Question& question) {
      return valuation.answer(question, obligation);
    });
    if (reached == obligation.stage) continue;
    valuation.append_successors(automaton, reached, obligation, successors_);
    remove(id);
  }
  for (Obligation& successor : successors_) add(automaton, std::move(successor));
}

void Bindings::move_to(Automaton& renewed, const Automaton& old) {
  Bindings moved;
  for (const auto& [stage, group] : groups_) {
    const StateId adopted = renewed.adopt(old, stage);
    for (const MemberId id : group) {
      moved.add(renewed, {adopted, std::move(members_[id].obligation.registers)});
    }
  }
  *this = std::move(moved);
}

}  // namespace plumbline::ltl
