#include "bindings.hpp"

#include <algorithm>
#include <utility>

#include <plumbline/refusal.hpp>

namespace plumbline::ltl {
namespace {

constexpr std::size_t most_open_bindings = 4'000'000;
/// A representative is tried with every combination of answers to at most this many atoms.
constexpr unsigned most_guessed_atoms = 4;

void append_captures(const Automaton& automaton, const Obligation& obligation,
                     std::vector<Bindings::Held>& out) {
  for (const auto& [id, variable] : automaton.uses(obligation.stage).captures) {
    out.push_back({static_cast<VariableId>(variable), obligation.registers[id]});
  }
}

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

std::vector<Bindings::Held> Bindings::blamed(const Automaton& automaton, Validity validity) const {
  std::vector<Held> all = broken_;
  for (const auto& [stage, group] : groups_) {
    if (automaton[stage].validity != validity) continue;
    for (const MemberId id : group.members)
      append_captures(automaton, members_[id].obligation, all);
  }
  std::sort(all.begin(), all.end(), [](const Held& a, const Held& b) {
    return std::pair(a.held.start, a.variable) < std::pair(b.held.start, b.variable);
  });
  return all;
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
  Group& group = groups_[obligation.stage];
  member.place_in_group = group.members.size();
  group.members.push_back(id);
  for (const auto& [held, variable] : uses.captures) {
    const Program::VariableUse& use = automaton.residuals().program().variables[variable];
    if (!use.ranked) continue;
    if (!group.ranking) group.ranking.emplace(use.variable->less);
    const void* value = obligation.registers[group.ranked = held].capture.value.get();
    member.rank = group.ranking->emplace_hint(group.ranking->end(), value, id);
    break;
  }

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
  Group& group = groups_.at(member.obligation.stage);
  const MemberId moved = group.members[member.place_in_group] = group.members.back();
  members_[moved].place_in_group = member.place_in_group;
  group.members.pop_back();
  if (group.ranking) group.ranking->erase(member.rank);
  if (group.members.empty()) groups_.erase(member.obligation.stage);

  if (const auto listed = by_identity_.find(member.identity);
      listed != by_identity_.end() && listed->second == id) {
    by_identity_.erase(listed);
  }
  if (member.alarm) alarms_.erase(*member.alarm);
  member.obligation.registers.clear();
  vacant_.push_back(id);
}

/// Returns the answer of the highest member, and notes those that answer otherwise.
bool Bindings::answer_by_rank(Valuation& valuation, const Question& question,
                              const Ranking& ranking) {
  const auto answer = [&](MemberId id) {
    return valuation.answer(question, members_[id].obligation);
  };
  const bool usual = answer(ranking.rbegin()->second);
  for (auto at = ranking.begin(); answer(at->second) != usual; ++at)
    concerned_.push_back(at->second);
  return usual;
}

/// Notes the members that differ from the representative. False if the others may change too.
bool Bindings::find_concerned(Automaton& automaton, Valuation& valuation, StateId stage,
                              const Group& group, bool by_rank) {
  const Program& program = automaton.residuals().program();
  const Obligation& example = members_[group.members.front()].obligation;
  unsigned guesses = 0;  // a bit for the answer to each atom that has neither a key nor a rank
  unsigned guessed = 0;
  const auto ask = [&](const Question& question) {
    if (question.kind == Question::Kind::atom) return valuation.answer(question, example);
    if (question.kind == Question::Kind::elapsed) return false;
    if (question.kind == Question::Kind::bound_atom && question.registers[0] < new_clock) {
      const Program::AtomUse& use = program.atoms[question.subject];
      if (use.atom->key) {
        if (const auto holders = by_key_.find(valuation.key(use)); holders != by_key_.end()) {
          concerned_.insert(concerned_.end(), holders->second.begin(), holders->second.end());
        }
        return false;
      }
      if (by_rank && use.atom->monotone && question.registers[0] == group.ranked) {
        return answer_by_rank(valuation, question, *group.ranking);
      }
    }
    // It is tried all the same, so that a field which the state lacks is still refused.
    if (guesses >> std::min(guessed, most_guessed_atoms) == 0) valuation.answer(question, example);
    return (guesses >> std::min(guessed++, most_guessed_atoms) & 1) != 0;
  };
  try {
    for (unsigned most = 0; guesses < 1U << most; ++guesses) {
      guessed = 0;
      if (automaton.step(stage, ask) != stage || guessed > most_guessed_atoms) return false;
      most = std::max(most, guessed);
    }
    return true;
  } catch (...) {
    // No real member may be like the representative. If one is, the atom throws again for that one.
    return false;
  }
}

void Bindings::step(Automaton& automaton, Valuation& valuation) {
  concerned_.clear();
  for (const auto& [stage, group] : groups_) {
    const bool found =
        group.members.size() > 1 &&
        (find_concerned(automaton, valuation, stage, group, false) ||
         (group.ranking && find_concerned(automaton, valuation, stage, group, true)));
    if (!found) concerned_.insert(concerned_.end(), group.members.begin(), group.members.end());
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
    if (automaton[successors_.back().stage].validity == Validity::definitely_false) {
      append_captures(automaton, obligation, broken_);
    }
    remove(id);
  }
  for (Obligation& successor : successors_) add(automaton, std::move(successor));
}

void Bindings::move_to(Automaton& renewed, const Automaton& old) {
  Bindings moved;
  moved.broken_ = std::move(broken_);
  for (const auto& [stage, group] : groups_) {
    const StateId adopted = renewed.adopt(old, stage);
    for (const MemberId id : group.members) {
      moved.add(renewed, {adopted, std::move(members_[id].obligation.registers)});
    }
  }
  *this = std::move(moved);
}

}  // namespace plumbline::ltl
