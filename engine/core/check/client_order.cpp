// The model that enforces each client's order, and the two passes that use it.

#include "check/client_order.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <tuple>
#include <utility>

#include "interning/interner.hpp"
#include "interning/shared_maps.hpp"

namespace plumbline {
namespace {

constexpr std::uint32_t unplaced = ~std::uint32_t{0};

/// A state is a state of the real model with a set of tokens. Placing a call takes the token of
/// each edge into it, and leaves one for each edge out of it, so a call is illegal until its
/// client's earlier calls are placed. The tokens follow from which calls are placed, so they add no
/// configurations to the search.
class ClientOrderMachine final : public Machine {
 public:
  explicit ClientOrderMachine(const BoundModel& model)
      : history_(model.history()), inner_(model.machine()) {}

  Numbering load(std::span<const Entry> entries, Fidelity fidelity,
                 std::span<KindId> kinds) override {
    if (meter().watch() != nullptr) inner_->meter().attach(*meter().watch());
    inner_->load(entries, fidelity, kinds);
    states_.clear();
    tokens_.clear();
    steps_.clear();
    facts_.clear();
    const std::vector<ClientEdge> edges = client_edges(history_, entries, meter());
    for (const Kind& facts : inner_->kinds()) {
      steps_.push_back({static_cast<KindId>(steps_.size())});
      facts_.push_back({.read_only = facts.read_only, .always_legal = facts.always_legal});
    }
    // A call with an edge gets a kind of its own, which claims no facts.
    const std::size_t shared = steps_.size();
    const auto step_of = [&](std::uint32_t position) -> Step& {
      KindId& kind = kinds[position];
      if (kind < shared)
        steps_.push_back({std::exchange(kind, static_cast<KindId>(steps_.size()))});
      return steps_[kind];
    };
    for (std::uint32_t token = 0; token < edges.size(); ++token) {
      step_of(edges[token].before).leaves.push_back(token);
      step_of(edges[token].after).takes.push_back(token);
    }
    facts_.resize(steps_.size());
    return Numbering::renewed;
  }

  [[nodiscard]] std::span<const Kind> kinds() const override { return facts_; }

  void start(Successors& out) override {
    const std::size_t first = out.size();
    inner_->start(out);
    attach(interning::SharedMaps::empty, std::span(out).subspan(first));
  }

  void step(StateId state, KindId kind, Successors& out) override {
    if (must_wait(state, kind)) return;
    const Step& call = steps_[kind];
    const std::size_t first = out.size();
    inner_->step(states_[state].first, call.inner, out);
    if (out.size() == first) return;
    interning::SharedMaps::Map held = states_[state].second;
    for (const std::uint32_t token : call.takes) held = tokens_.with(held, {token, 0});
    for (const std::uint32_t token : call.leaves) held = tokens_.with(held, {token, 1});
    attach(held, std::span(out).subspan(first));
  }

  std::string describe(StateId state) override { return inner_->describe(states_[state].first); }
  std::string objection(StateId state, KindId kind) override {
    if (must_wait(state, kind)) return "needs its client's previous call to come first";
    return inner_->objection(states_[state].first, steps_[kind].inner);
  }
  [[nodiscard]] std::size_t bytes() const override {
    constexpr std::size_t two_small_blocks = 64;
    return inner_->bytes() + states_.bytes() + tokens_.bytes() +
           steps_.capacity() * (sizeof(Step) + sizeof(Kind) + two_small_blocks);
  }

 private:
  struct Step {
    KindId inner;
    std::vector<std::uint32_t> takes;
    std::vector<std::uint32_t> leaves;
  };

  [[nodiscard]] bool must_wait(StateId state, KindId kind) const {
    return std::ranges::any_of(steps_[kind].takes, [&](std::uint32_t token) {
      return tokens_.get(states_[state].second, token) == 0;
    });
  }
  void attach(interning::SharedMaps::Map held, std::span<Successor> successors) {
    for (Successor& next : successors) next.state = states_.number({next.state, held});
  }

  const History& history_;
  std::unique_ptr<Machine> inner_;
  interning::Interner states_;
  interning::SharedMaps tokens_;
  std::vector<Step> steps_;  ///< by kind
  std::vector<Kind> facts_;
};

/// Whether an order of some of `entries`, given as calls, keeps to their instants and to `edges`.
bool calls_keep_order(const History& history, std::span<const Entry> entries,
                      std::span<const ClientEdge> edges, std::span<const CallId> calls) {
  std::vector<std::uint32_t> order;
  for (const CallId call : calls) {
    order.push_back(std::ranges::lower_bound(entries, call, {}, &Entry::call) - entries.begin());
  }
  return !misplaced_call(history, entries, edges, order);
}

class ClientOrderModel final : public BoundModel {
 public:
  explicit ClientOrderModel(const BoundModel& model) : BoundModel(model.history()), model_(model) {
    techniques = model.techniques;
  }

  [[nodiscard]] std::string name() const override { return model_.name(); }
  [[nodiscard]] std::string initial() const override { return model_.initial(); }
  std::size_t prepare(Watch& watch) const override { return model_.prepare(watch); }
  [[nodiscard]] Partitions partitions() const override { return model_.partitions(); }
  [[nodiscard]] std::string subject(ValueId key) const override { return model_.subject(key); }
  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return std::make_unique<ClientOrderMachine>(model_);
  }
  /// The real model's monitor ignores the edges. So its violation holds, and its witness may.
  [[nodiscard]] std::optional<MonitorVerdict> monitor(std::span<const Entry> entries,
                                                      bool /*witness*/,
                                                      Watch& watch) const override {
    Meter meter(watch);
    const std::vector<ClientEdge> edges = client_edges(history(), entries, meter);
    std::optional<MonitorVerdict> verdict = model_.monitor(entries, true, watch);
    if (verdict &&
        (!verdict->linearizable || calls_keep_order(history(), entries, edges, verdict->witness))) {
      return verdict;
    }
    return decide_by_chains(model_, entries, edges, watch);
  }
  void audit_facts(std::span<const Entry> entries, std::span<const CallId> order,
                   std::span<const CallId> near, Watch& watch) const override {
    model_.audit_facts(entries, order, near, watch);
  }
  [[nodiscard]] std::string describe(CallId call, bool with_output) const override {
    return model_.describe(call, with_output);
  }
  [[nodiscard]] std::optional<bool> produces(CallId source, CallId observer) const override {
    return model_.produces(source, observer);
  }

 private:
  const BoundModel& model_;
};

/// Whether the witness of a whole history keeps each client's order on each subject.
bool witness_keeps_order(const BoundModel& model, std::span<const CallId> witness, Watch& watch) {
  std::vector<std::uint32_t> rank(model.history().size(), unplaced);
  for (std::uint32_t at = 0; at < witness.size(); ++at) rank[witness[at]] = at;
  const Partitions partitions = model.partitions();
  Meter meter(watch);
  for (std::size_t p = 0; p < partitions.size(); ++p) {
    const std::vector<Entry> entries = entries_of(model.history(), partitions[p]);
    for (const auto [before, after] : client_edges(model.history(), entries, meter)) {
      if (rank[entries[before].call] > rank[entries[after].call]) return false;
    }
  }
  return true;
}

}  // namespace

// A client may have several calls in flight. An earlier call stays a candidate until a call that
// follows it has itself returned, from when on the edge through that one is enough.
std::vector<ClientEdge> client_edges(const History& history, std::span<const Entry> entries,
                                     Meter& meter) {
  std::vector<std::uint32_t> sorted(entries.size());
  std::iota(sorted.begin(), sorted.end(), 0);
  // Each of several files has its own clock, even where they name the same client.
  const auto clock_of = [&](CallId call) {
    return std::pair(history.client[call], history.file.empty() ? 0U : history.file[call]);
  };
  std::ranges::sort(sorted, {}, [&](std::uint32_t at) {
    return std::tuple(clock_of(entries[at].call), history.invoked[entries[at].call], at);
  });
  struct Candidate {
    std::uint32_t position;
    Instant superseded = never;
  };
  const Instant skew = history.clock->skew;
  std::vector<Candidate> candidates;
  std::vector<ClientEdge> edges;
  for (const std::uint32_t at : sorted) {
    const CallId call = entries[at].call;
    const bool mandatory = entries[at].role == Role::mandatory;
    const Instant invoked = history.invoked[call];
    meter.step(1 + candidates.size());
    std::erase_if(candidates, [&](Candidate earlier) {
      const CallId other = entries[earlier.position].call;
      return clock_of(other) != clock_of(call) || earlier.superseded <= invoked ||
             history.returned[other] < invoked;
    });
    for (Candidate& earlier : candidates) {
      if (history.returned[entries[earlier.position].call] - skew > invoked) continue;
      edges.push_back({earlier.position, at});
      if (mandatory)
        earlier.superseded = std::min(earlier.superseded, history.returned[call] - skew);
    }
    if (mandatory) candidates.push_back({at});
  }
  return edges;
}

std::optional<std::uint32_t> misplaced_call(const History& history, std::span<const Entry> entries,
                                            std::span<const ClientEdge> edges,
                                            std::span<const std::uint32_t> order) {
  std::vector<std::uint32_t> rank(entries.size(), unplaced);
  Instant now = std::numeric_limits<Instant>::min();
  for (std::uint32_t at = 0; at < order.size(); ++at) {
    const auto [call, role] = entries[order[at]];
    rank[order[at]] = at;
    now = std::max(now, history.invoked[call]);
    if (role != Role::open && history.returned[call] < now) return order[at];
  }
  for (const auto [before, after] : edges) {
    if (rank[before] > rank[after]) return before;
  }
  return std::nullopt;
}

// The first pass ignores the edges, and so keeps every shortcut of the real model. Its violation is
// final, and so is a witness that happens to keep the edges. With a skew, the widened calls can
// make that pass harder than the second, so it gets only a few steps for each call.
Result check_in_client_order(const BoundModel& model, const Options& options, Watch& watch,
                             Result (*by_instants)(const BoundModel&, const Options&, Watch&)) {
  constexpr std::uint64_t first_steps = 10'000;
  constexpr std::uint64_t first_steps_a_call = 100;
  Options first = options;
  first.witness = true;
  if (model.history().clock->skew > 0) {
    first.budget = std::min(options.budget.value_or(unlimited_steps),
                            first_steps + first_steps_a_call * model.history().size());
  }
  Result result = by_instants(model, first, watch);
  bool undecided = result.limit == Limit::budget && first.budget != options.budget;
  try {
    undecided = undecided || (result && !witness_keeps_order(model, result.order, watch));
  } catch (const Interrupted&) {
    undecided = true;  // The second pass meets the same limit, and reports it.
  }
  if (undecided) {
    const Result spent = std::move(result);
    Options second = options;
    if (options.budget) second.budget = *options.budget - std::min(*options.budget, spent.steps);
    result = by_instants(ClientOrderModel(model), second, watch);
    result.steps += spent.steps;
    result.search_seconds += spent.search_seconds;
  }
  result.budget = options.budget;
  if (result && !options.witness) result.order.clear();
  return result;
}

}  // namespace plumbline
