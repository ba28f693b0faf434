#include "support/brute_force.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <stdexcept>
#include <unordered_set>
#include <utility>

namespace plumbline::testing {
namespace {

/// A model's exact transitions for some calls, by their index.
class Plain {
 public:
  Plain(const BoundModel& model, std::span<const Entry> entries)
      : machine_(model.machine()), kinds_(entries.size()) {
    machine_->load(entries, Fidelity::exact, kinds_);
  }
  Successors start() {
    Successors out;
    machine_->start(out);
    return out;
  }
  Successors step(StateId state, std::size_t index) {
    Successors out;
    machine_->step(state, kinds_[index], out);
    return out;
  }

 private:
  std::unique_ptr<Machine> machine_;
  std::vector<KindId> kinds_;
};

Instant deadline_of(const History& history, const Entry& entry) {
  return entry.role == Role::open ? never : history.returned[entry.call];
}

class Enumeration {
 public:
  Enumeration(const BoundModel& model, std::span<const Entry> entries, bool possible_steps)
      : plain_(model, entries), possible_steps_(possible_steps), earlier_(entries.size()) {
    if (entries.size() > 32) throw std::length_error("too many calls for brute force");
    for (std::size_t i = 0; i < entries.size(); ++i) {
      if (entries[i].role == Role::mandatory) mandatory_ |= 1U << i;
      for (std::size_t j = 0; j < entries.size(); ++j) {
        if (deadline_of(model.history(), entries[j]) < model.history().invoked[entries[i].call]) {
          earlier_[i] |= 1U << j;
        }
      }
    }
  }

  bool succeeds() { return from_any(plain_.start(), 0); }

 private:
  bool from_any(const Successors& states, std::uint32_t gone) {
    return std::any_of(states.begin(), states.end(), [&](const Successor& next) {
      return (next.certain || possible_steps_) && from(next.state, gone);
    });
  }

  /// `gone` holds the calls that are placed, or that precede a placed one and so never happen.
  bool from(StateId state, std::uint32_t gone) {
    if ((mandatory_ & ~gone) == 0) return true;
    if (!seen_.insert((std::uint64_t{state} << 32) | gone).second) return false;
    for (std::size_t i = 0; i < earlier_.size(); ++i) {
      if (((gone >> i) & 1) != 0 || (earlier_[i] & mandatory_ & ~gone) != 0) continue;
      if (from_any(plain_.step(state, i), gone | earlier_[i] | (1U << i))) return true;
    }
    return false;
  }

  Plain plain_;
  bool possible_steps_;
  std::vector<std::uint32_t> earlier_;
  std::uint32_t mandatory_ = 0;
  std::unordered_set<std::uint64_t> seen_;
};

}  // namespace

Verdict brute_force(const BoundModel& model, std::span<const Entry> entries) {
  if (Enumeration(model, entries, false).succeeds()) return Verdict::linearizable;
  return Enumeration(model, entries, true).succeeds() ? Verdict::unknown : Verdict::violation;
}

Verdict brute_force(const BoundModel& model) {
  const Partitions partitions = model.partitions();
  Verdict all = Verdict::linearizable;
  for (std::size_t p = 0; p < partitions.size(); ++p) {
    const Verdict one = brute_force(model, entries_of(model.history(), partitions[p]));
    if (one == Verdict::violation) return one;
    if (one == Verdict::unknown) all = one;
  }
  return all;
}

std::string fault_in_order(const BoundModel& model, std::span<const Entry> entries,
                           std::span<const CallId> order, bool partial) {
  const History& history = model.history();
  std::map<CallId, std::size_t> unplaced;
  for (std::size_t i = 0; i < entries.size(); ++i) unplaced[entries[i].call] = i;
  Plain plain(model, entries);
  std::set<StateId> states;
  const auto admit = [&](const Successors& successors) {
    for (const Successor& next : successors) {
      if (next.certain || partial) states.insert(next.state);
    }
  };
  admit(plain.start());
  Instant latest = std::numeric_limits<Instant>::min();
  for (const CallId call : order) {
    const std::string name = "call " + std::to_string(call);
    const auto found = unplaced.extract(call);
    if (!found) return name + " is foreign or repeated";
    if (deadline_of(history, entries[found.mapped()]) < latest) return name + " comes too late";
    latest = std::max(latest, history.invoked[call]);
    for (const StateId state : std::exchange(states, {})) admit(plain.step(state, found.mapped()));
    if (states.empty()) return name + " is illegal";
  }
  if (states.empty() && !partial) return "there is no certain start";
  for (const auto& [call, index] : unplaced) {
    if (entries[index].role == Role::mandatory && (!partial || history.returned[call] < latest)) {
      return "call " + std::to_string(call) + " is missing";
    }
  }
  return {};
}

std::string fault_in_witness(const BoundModel& model, std::span<const CallId> order) {
  const History& history = model.history();
  const Partitions partitions = model.partitions();
  std::vector<std::size_t> partition_of(history.size(), partitions.size());
  for (std::size_t p = 0; p < partitions.size(); ++p) {
    for (const CallId call : partitions[p]) partition_of[call] = p;
  }
  std::vector<std::vector<CallId>> orders(partitions.size());
  Instant latest = std::numeric_limits<Instant>::min();
  for (const CallId call : order) {
    if (partition_of.at(call) == partitions.size()) return "a call is in no partition";
    if (deadline_of(history, entry_of(history, call)) < latest) return "real time is not kept";
    latest = std::max(latest, history.invoked[call]);
    orders[partition_of[call]].push_back(call);
  }
  for (std::size_t p = 0; p < partitions.size(); ++p) {
    std::string fault = fault_in_order(model, entries_of(history, partitions[p]), orders[p]);
    if (!fault.empty()) return fault;
  }
  return {};
}

}  // namespace plumbline::testing
