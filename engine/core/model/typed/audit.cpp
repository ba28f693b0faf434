// Tests a user's facts without relying on any of them.
//
// The audit walks the real model along the search's order, and on through the other answered calls
// by their returns, passing over those that are illegal. At each site it stops for a small search
// with no pruning. Every step is held to every fact. If a false fact has hidden a way past the
// failing call, the search at that site takes the way, and some step on it shows the contradiction.

#include "model/typed/audit.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include <boost/unordered/unordered_flat_set.hpp>
#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "model/typed/typed_machine.hpp"

namespace plumbline::typed {
namespace {

/// The search at a site begins this many calls before it, takes in this many from there on, and
/// fills a mask of 64 with the latest open calls.
constexpr std::size_t calls_before_site = 16;
constexpr std::size_t calls_of_site = 48;
constexpr std::uint64_t steps_a_site = 4096;
/// The walk follows this many states of a nondeterministic model.
constexpr std::size_t most_states_followed = 64;
/// may_explain() is asked about the states up to this far before one in which a call is legal.
constexpr std::size_t ancestors_asked = 16;

[[noreturn]] void refuse_fact(const Rules& rules, StateSpace& space, const char* fact,
                              StateId state, Action action) {
  throw Refusal("model.fact",
                fmt::format("what the model's {}() says of `{}` is not what its step() does in "
                            "the state {}; correct one of the two",
                            fact, rules.describe(action), space.describe(state)));
}

class Audit {
 public:
  Audit(const Rules& rules, const History& numbered, std::span<const Entry> entries, Watch& watch)
      : rules_(rules),
        numbered_(numbered),
        entries_(entries),
        meter_(watch, unlimited_steps,
               [this] { return space_->bytes() + nodes_.capacity() * sizeof(Node); }),
        space_(rules.states(meter_)) {}

  void run(const live::Starts* carried, std::span<const CallId> order,
           std::span<const CallId> near) {
    if (!list_facts()) return;
    list_walk(order);
    std::vector<std::size_t> sites;
    for (std::size_t at = 0; at < walk_.size(); ++at) {
      const bool is_near = std::ranges::count(near, entries_[walk_[at]].call) > 0;
      if (near.empty() ? at % calls_before_site == 0 : is_near) {
        sites.push_back(at - std::min(at, calls_before_site));
      }
    }
    Successors starts;
    start_subject(*space_, carried, entries_, starts);
    std::vector<NodeId> followed;
    for (const Successor start : starts) followed.push_back(add_node(start.state, no_node));
    for (std::size_t at = 0; !sites.empty() && at < walk_.size(); ++at) {
      if (at >= sites.back() + calls_of_site) return;
      if (std::ranges::binary_search(sites, at)) search_site(at, followed);
      // The search has tested the reads of its own order, so those before any site are passed over.
      if (at < std::min(sites.front(), order.size()) && facts_[walk_[at]].read_only) continue;
      std::vector<NodeId> next;
      for (const NodeId node : followed) take(node, walk_[at], next);
      if (!next.empty()) followed = std::move(next);
    }
  }

 private:
  using NodeId = std::uint32_t;
  static constexpr NodeId no_node = ~NodeId{0};

  /// A state with the way to it, back to the latest overwrite or the start.
  struct Node {
    StateId state;
    NodeId parent;
    StateId first;
  };

  [[nodiscard]] Action action_at(std::uint32_t entry) const {
    return action_of(numbered_, entries_[entry].call, entries_[entry].role != Role::open);
  }
  [[nodiscard]] Instant invoked(std::uint32_t entry) const {
    return numbered_.invoked[entries_[entry].call];
  }
  [[nodiscard]] Instant due(std::uint32_t entry) const {
    const Entry& call = entries_[entry];
    return call.role == Role::mandatory ? numbered_.returned[call.call] : never;
  }

  /// Returns false if the model declares nothing.
  bool list_facts() {
    bool any = false;
    for (std::uint32_t entry = 0; entry < entries_.size(); ++entry) {
      const Claims claims = space_->claims(action_at(entry));
      const bool always_legal = claims.always_legal || claims.overwrites;
      facts_.push_back({claims.read_only, claims.overwrites, always_legal,
                        claims.selective && !always_legal,
                        claims.overwrites ? no_state : claims.needs});
      any |= claims.read_only || always_legal || claims.selective || claims.needs != no_state;
    }
    return any;
  }

  void list_walk(std::span<const CallId> order) {
    std::vector<bool> ordered(entries_.size());
    for (const CallId call : order) {
      const auto entry = std::ranges::lower_bound(entries_, call, {}, &Entry::call);
      walk_.push_back(static_cast<std::uint32_t>(entry - entries_.begin()));
      ordered[walk_.back()] = true;
    }
    for (std::uint32_t entry = 0; entry < entries_.size(); ++entry) {
      if (!ordered[entry]) (due(entry) == never ? open_ : walk_).push_back(entry);
    }
    std::ranges::stable_sort(std::span(walk_).subspan(order.size()), {},
                             [&](std::uint32_t entry) { return due(entry); });
    std::ranges::stable_sort(open_, {}, [&](std::uint32_t entry) { return invoked(entry); });
  }

  NodeId add_node(StateId state, NodeId parent) {
    nodes_.push_back({state, parent, parent == no_node ? state : nodes_[parent].first});
    return static_cast<NodeId>(nodes_.size() - 1);
  }

  /// Steps a call, tests its facts, and adds the states that it leads to and that `out` lacks.
  void take(NodeId from, std::uint32_t entry, std::vector<NodeId>& out) {
    const StateId state = nodes_[from].state;
    Kind& facts = facts_[entry];
    Successors next;
    ++steps_;
    space_->step(state, action_at(entry), next);
    verify_step(rules_, *space_, state, action_at(entry), facts, next);
    if (facts.overwrites) facts.leaves = next.front().state;
    if (facts.selective && !next.empty()) verify_lookahead(from, action_at(entry));
    for (const Successor to : next) {
      const auto has_it = [&](NodeId node) { return nodes_[node].state == to.state; };
      if (out.size() == most_states_followed || std::ranges::any_of(out, has_it)) continue;
      out.push_back(facts.overwrites    ? add_node(to.state, no_node)
                    : to.state == state ? from
                                        : add_node(to.state, from));
    }
  }

  /// The call is legal at `legal`, so may_explain() must allow every state on the way there.
  void verify_lookahead(NodeId legal, Action action) {
    const auto ask = [&](StateId state) {
      if (space_->may_explain(state, action)) return;
      throw Refusal(
          "model.fact",
          fmt::format("the model's may_explain() rules out `{}` from the state {}, but "
                      "its step() accepts the call {}; correct one of the two",
                      rules_.describe(action), space_->describe(state),
                      state == nodes_[legal].state
                          ? "there"
                          : "in the later state " + space_->describe(nodes_[legal].state)));
    };
    NodeId node = legal;
    for (std::size_t asked = 0; node != no_node && asked < ancestors_asked; ++asked) {
      ask(nodes_[node].state);
      node = nodes_[node].parent;
    }
    if (node != no_node) ask(nodes_[node].first);
  }

  void search_site(std::size_t at, std::span<const NodeId> followed) {
    const auto ahead = std::span(walk_).subspan(at, std::min(calls_of_site, walk_.size() - at));
    site_.assign(ahead.begin(), ahead.end());
    Instant last = invoked(site_.front());
    for (const std::uint32_t entry : site_)
      last = std::max(last, due(entry) == never ? last : due(entry));
    auto open = std::ranges::upper_bound(open_, last, {}, [&](auto each) { return invoked(each); });
    while (open != open_.begin() && site_.size() < 64) site_.push_back(*--open);
    seen_.clear();
    steps_ = 0;
    for (const NodeId node : followed) descend(node, 0);
  }

  /// Tries every call of the site that real time allows after those in the mask `placed`.
  void descend(NodeId node, std::uint64_t placed) {
    if (steps_ >= steps_a_site || !seen_.emplace(placed, nodes_[node].state).second) return;
    const auto is_left = [&](std::size_t i) { return (placed >> i & 1) == 0; };
    Instant deadline = never;
    for (std::size_t i = 0; i < site_.size(); ++i) {
      if (is_left(i)) deadline = std::min(deadline, due(site_[i]));
    }
    std::vector<std::vector<NodeId>> next(site_.size());
    for (std::size_t i = 0; i < site_.size(); ++i) {
      if (is_left(i) && invoked(site_[i]) <= deadline) take(node, site_[i], next[i]);
    }
    for (std::size_t i = 0; i < site_.size() && deadline != never; ++i) {
      for (const NodeId child : next[i]) descend(child, placed | std::uint64_t{1} << i);
    }
  }

  const Rules& rules_;
  const History& numbered_;
  std::span<const Entry> entries_;
  Meter meter_;
  std::unique_ptr<StateSpace> space_;
  std::vector<Kind> facts_;          ///< by entry; `leaves` is what an overwrite first led to
  std::vector<std::uint32_t> walk_;  ///< entries, in the order of the walk
  std::vector<std::uint32_t> open_;  ///< the others, by invocation
  std::vector<Node> nodes_;
  std::vector<std::uint32_t> site_;
  boost::unordered_flat_set<std::pair<std::uint64_t, StateId>> seen_;
  std::uint64_t steps_ = 0;
};

}  // namespace

void verify_step(const Rules& rules, StateSpace& space, StateId state, Action action,
                 const Kind& facts, std::span<const Successor> next) {
  const auto require = [&](bool holds, const char* fact) {
    if (!holds) refuse_fact(rules, space, fact, state, action);
  };
  const bool stays = std::ranges::all_of(next, [&](Successor to) { return to.state == state; });
  require(!facts.read_only || stays, "read_only");
  if (facts.overwrites) {
    require(next.size() == 1 && (facts.leaves == no_state || next[0].state == facts.leaves),
            "overwrites");
  }
  require(!facts.always_legal || !next.empty(), "always_legal");
  if (facts.needs != no_state && facts.needs != state) {
    require(action.output == unknown_output ? stays : next.empty(), "needs");
  }
}

void audit(const Rules& rules, const History& numbered, const live::Starts* carried,
           std::span<const Entry> entries, std::span<const CallId> order,
           std::span<const CallId> near, Watch& watch) {
  Audit(rules, numbered, entries, watch).run(carried, order, near);
}

}  // namespace plumbline::typed
