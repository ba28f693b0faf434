// Decides a register with unique values under any order of precedence, not only that of intervals.
//
// Each value has one writer, so a write, the reads of its value, a compare-and-set from that value,
// the reads of the next value and so on must all stand together, in that order. Call such a run a
// chain. The history is linearizable exactly if the chains can be sorted so that none has a call
// that precedes a call of an earlier chain.

#include <algorithm>
#include <limits>
#include <set>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>

#include "check/client_order.hpp"

namespace plumbline {
namespace {

class Chains {
 public:
  Chains(const History& history, std::span<const Entry> entries, std::vector<Kind> facts,
         Meter& meter)
      : history_(history),
        entries_(entries),
        facts_(std::move(facts)),
        meter_(meter),
        chain_of_(entries.size(), unused) {}

  std::optional<MonitorVerdict> decide(StateId start, std::span<const ClientEdge> edges) {
    if (!find_needed_calls(start)) return std::nullopt;
    follow(start, unused);
    for (std::uint32_t at = 0; at < entries_.size(); ++at) {
      if (chain_of_[at] == needed && facts_[at].overwrites) follow(facts_[at].leaves, at);
    }
    // A call that no chain reaches needs a value that nobody wrote, or that another call replaced.
    const auto stray = std::ranges::find(chain_of_, needed);
    if (stray != chain_of_.end())
      return verdict(false, {{static_cast<std::uint32_t>(stray - chain_of_.begin())}});
    std::vector<std::uint32_t> order;
    if (const std::uint32_t stuck = sort(edges, order); stuck != unused)
      return verdict(false, cycle_from(stuck));
    // The order within a chain is forced, so a call that is still misplaced is so in every order.
    const std::optional<std::uint32_t> late = misplaced_call(history_, entries_, edges, order);
    return late ? verdict(false, chains_[chain_of_[*late]].calls) : verdict(true, order);
  }

 private:
  static constexpr std::uint32_t unused = ~std::uint32_t{0};
  static constexpr std::uint32_t needed = unused - 1;

  struct Uses {
    std::vector<std::uint32_t> writers;
    std::vector<std::uint32_t> readers;
    std::uint32_t replacer = unused;
  };
  struct Chain {
    std::vector<std::uint32_t> calls;
    Instant last_invoked = std::numeric_limits<Instant>::min();
    Instant first_returned = never;
    std::vector<std::uint32_t> successors;  ///< by edges
    std::size_t predecessors = 0;           ///< that are still to be placed
    bool placed = false;
  };

  /// Marks the mandatory calls and the writers that they rely on. The others may as well have had
  /// no effect. Returns false if a call is not described in full, or could rely on either of two.
  bool find_needed_calls(StateId start) {
    std::vector<std::uint32_t> pending;
    for (std::uint32_t at = 0; at < entries_.size(); ++at) {
      const Kind& facts = facts_[at];
      const bool mandatory = entries_[at].role == Role::mandatory;
      if (facts.read_only && !mandatory) continue;
      if (facts.leaves == no_state || (facts.needs == no_state && !facts.overwrites)) return false;
      if (facts.leaves != facts.needs) uses_[facts.leaves].writers.push_back(at);
      if (mandatory) pending.push_back(at);
    }
    while (!pending.empty()) {
      const std::uint32_t at = pending.back();
      pending.pop_back();
      meter_.step();
      if (std::exchange(chain_of_[at], needed) == needed || facts_[at].overwrites) continue;
      Uses& uses = uses_[facts_[at].needs];
      if (uses.writers.size() + (facts_[at].needs == start ? 1 : 0) > 1) return false;
      pending.insert(pending.end(), uses.writers.begin(), uses.writers.end());
      if (facts_[at].leaves == facts_[at].needs) {
        uses.readers.push_back(at);
      } else {
        uses.replacer = at;
      }
    }
    return true;
  }

  /// Makes the chain that begins with the call `head`, or with the initial state.
  void follow(StateId state, std::uint32_t head) {
    Chain& chain = chains_.emplace_back();
    if (head != unused) chain.calls.push_back(head);
    while (true) {
      meter_.step();
      Uses& uses = uses_[state];
      std::ranges::sort(uses.readers, {}, [&](std::uint32_t at) {
        return std::pair(history_.invoked[entries_[at].call], at);
      });
      chain.calls.insert(chain.calls.end(), uses.readers.begin(), uses.readers.end());
      if (uses.replacer == unused) break;
      state = facts_[chain.calls.emplace_back(uses.replacer)].leaves;
    }
    for (const std::uint32_t at : chain.calls) {
      const auto [call, role] = entries_[at];
      chain_of_[at] = static_cast<std::uint32_t>(chains_.size() - 1);
      chain.last_invoked = std::max(chain.last_invoked, history_.invoked[call]);
      if (role != Role::open)
        chain.first_returned = std::min(chain.first_returned, history_.returned[call]);
    }
  }

  /// Appends the calls, chain by chain. Returns a chain that cannot be placed, or `unused`.
  ///
  /// A chain can go next if no edge holds it back and no other remaining chain has a call that
  /// returned before its last invocation. If any can, then the one whose last invocation is
  /// earliest can, or else the one that has the earliest return itself.
  std::uint32_t sort(std::span<const ClientEdge> edges, std::vector<std::uint32_t>& order) {
    for (const auto [before, after] : edges) {
      if (chain_of_[after] == unused || chain_of_[after] == chain_of_[before]) continue;
      chains_[chain_of_[before]].successors.push_back(chain_of_[after]);
      ++chains_[chain_of_[after]].predecessors;
    }
    std::set<std::pair<Instant, std::uint32_t>> by_return{{never, unused}};
    std::set<std::pair<Instant, std::uint32_t>> ready;
    for (std::uint32_t c = 0; c < chains_.size(); ++c) {
      by_return.emplace(chains_[c].first_returned, c);
      if (chains_[c].predecessors == 0) ready.emplace(chains_[c].last_invoked, c);
    }
    for (std::uint32_t next = 0; next != unused;) {
      meter_.step();
      Chain& chain = chains_[next];
      by_return.erase({chain.first_returned, next});
      if (ready.erase({chain.last_invoked, next}) == 0 ||
          chain.last_invoked > by_return.begin()->first)
        return next;
      chain.placed = true;
      order.insert(order.end(), chain.calls.begin(), chain.calls.end());
      for (const std::uint32_t later : chain.successors) {
        if (--chains_[later].predecessors == 0) ready.emplace(chains_[later].last_invoked, later);
      }
      const bool earliest_can = !ready.empty() && ready.begin()->first <= by_return.begin()->first;
      next = (earliest_can ? ready : by_return).begin()->second;
    }
    return unused;
  }

  /// The calls of some chains that each wait for the next, found by following what holds one back.
  /// Every chain waits for the first.
  [[nodiscard]] std::vector<std::uint32_t> cycle_from(std::uint32_t stuck) const {
    std::vector<std::uint32_t> path;
    while (std::ranges::find(path, stuck) == path.end()) {
      path.push_back(stuck);
      meter_.step(chains_.size());
      std::uint32_t blocker = 0;
      for (std::uint32_t c = 0; c < chains_.size() && (chains_[0].placed || stuck == 0); ++c) {
        const Chain& other = chains_[c];
        const bool blocks = other.first_returned < chains_[stuck].last_invoked ||
                            std::ranges::count(other.successors, stuck) > 0;
        if (c == stuck || other.placed || !blocks) continue;
        if (blocker == 0 || other.first_returned < chains_[blocker].first_returned) blocker = c;
      }
      stuck = blocker;
    }
    std::vector<std::uint32_t> calls;
    for (auto c = std::ranges::find(path, stuck); c != path.end(); ++c) {
      calls.insert(calls.end(), chains_[*c].calls.begin(), chains_[*c].calls.end());
    }
    return calls;
  }

  [[nodiscard]] MonitorVerdict verdict(bool linearizable,
                                       std::span<const std::uint32_t> positions) const {
    MonitorVerdict result{.monitor = "register monitor", .linearizable = linearizable};
    std::vector<CallId>& calls = linearizable ? result.witness : result.suspects;
    for (const std::uint32_t at : positions) calls.push_back(entries_[at].call);
    if (!linearizable) std::ranges::sort(calls);
    return result;
  }

  const History& history_;
  std::span<const Entry> entries_;
  std::vector<Kind> facts_;  ///< by position
  Meter& meter_;
  std::vector<std::uint32_t> chain_of_;  ///< by position; or `unused`, or `needed` until it has one
  boost::unordered_flat_map<StateId, Uses> uses_;
  std::vector<Chain> chains_;  ///< the first begins with the initial state
};

}  // namespace

std::optional<MonitorVerdict> decide_by_chains(const BoundModel& model,
                                               std::span<const Entry> entries,
                                               std::span<const ClientEdge> edges, Watch& watch) {
  constexpr std::size_t bytes_a_call = 400;
  MemoryCharge charge(watch.memory());
  if (!charge.set(entries.size() * bytes_a_call)) return std::nullopt;
  const std::unique_ptr<Machine> machine = model.machine();
  machine->meter().attach(watch);
  std::vector<KindId> kinds(entries.size());
  machine->load(entries, Fidelity::merged, kinds);
  Successors starts;
  machine->start(starts);
  if (starts.size() != 1 || !starts[0].certain) return std::nullopt;
  std::vector<Kind> facts;
  facts.reserve(kinds.size());
  for (const KindId kind : kinds) facts.push_back(machine->kinds()[kind]);
  Meter meter(watch);
  return Chains(model.history(), entries, std::move(facts), meter).decide(starts[0].state, edges);
}

}  // namespace plumbline
