// The steps of a container, apart from the order in which its elements leave. It merges elements
// that no call tells apart, and cuts insertions that the later removals contradict.

#include <set>

#include "model/builtin/container.hpp"

namespace plumbline::builtin {
namespace {

/// These stand for an element that is unknown, and for the result that there was none.
constexpr std::uint32_t whichever = no_state;
constexpr std::uint32_t no_element = no_state - 1;

/// Visits the values that a request says it took.
template <class Visit>
void each_taken(const ValuePool& pool, CallValues request, const Visit& visit) {
  if (request.verb == Verb::remove && request.output > null_id) visit(request.output);
  if (request.verb != Verb::drain) return;
  for (const ValueId value : pool.items(request.output)) visit(value);
}

}  // namespace

void ContainerMachine::prepare(const Load& load) {
  first_contents_ = container_->first_contents(load.entries);
  number_elements(load);
  const auto uses = [&](Verb verb) {
    return std::ranges::any_of(load.requests,
                               [&](CallValues request) { return request.verb == verb; });
  };
  closing_.clear();
  racing_ = uses(Verb::drain) && drains_race(load);
  if (racing_) {
    for (const CallId call : container_->closing_drains(load.entries)) {
      closing_.push_back(container_->request(call).output);
    }
    // An unanswered removal may have come between two steps of the drains. That matters only if
    // the order of the elements does.
    const auto is_blind = [](CallValues r) { return r.verb == Verb::remove && r.output == absent; };
    racing_ = closing_.empty() ||
              (!container_->any_order() && std::ranges::any_of(load.requests, is_blind));
  }
  fates_.assign(value_of_.size(), {});
  if (load.merged && !guesses_ && (!racing_ || !closing_.empty())) foresee(load);
  forget_states();
}

// Values that no call says it took cannot be told apart, so they merge into one element. With
// priorities, those merge that lie between the same two taken values.
void ContainerMachine::number_elements(const Load& load) {
  values_.clear();
  for (const CallValues& request : load.requests) {
    each_taken(container_->pool(), request, [&](ValueId value) { values_.number({value}); });
    if (request.verb == Verb::read && request.output > null_id) values_.number({request.output});
  }
  const std::uint32_t taken = values_.size();
  for (const ValueId value : first_contents_) values_.number({value});
  guesses_ = false;
  for (const CallValues& request : load.requests) {
    const bool guess = container_->marks().of(request.input) != Mark::none;
    if (request.verb == Verb::add && !guess) values_.number({request.input});
    guesses_ |= guess;
  }

  std::vector<std::pair<std::int64_t, std::uint32_t>> order(values_.size());
  for (std::uint32_t v = 0; v < order.size(); ++v) {
    order[v] = {container_->by_priority() ? container_->priority(values_[v].first) : 0, v};
  }
  if (container_->by_priority()) std::sort(order.begin(), order.end());
  elements_.resize(order.size());
  value_of_.clear();
  bool after_untaken = false;
  for (const auto& [priority, v] : order) {
    if (!load.merged || v < taken || !after_untaken) value_of_.push_back(values_[v].first);
    elements_[v] = static_cast<Element>(value_of_.size() - 1);
    after_untaken = v >= taken;
  }
}

bool ContainerMachine::drains_race(const Load& load) const {
  const auto is_drain = [](const CallValues& request) { return request.verb == Verb::drain; };
  struct Removal {
    Instant invoked;
    Instant returned;
    bool drains;
  };
  const History& history = container_->history();
  std::vector<Removal> removals;
  for (std::size_t i = 0; i < load.entries.size(); ++i) {
    const auto [call, role] = load.entries[i];
    const CallValues& request = load.requests[load.requested[i]];
    if (request.verb == Verb::add || (request.verb == Verb::read && role == Role::open)) continue;
    if (is_drain(request) && role == Role::open) return true;
    removals.push_back({history.invoked[call], role == Role::open ? never : history.returned[call],
                        is_drain(request)});
  }
  std::sort(removals.begin(), removals.end(),
            [](auto& a, auto& b) { return a.invoked < b.invoked; });
  std::optional<Instant> busy_until;
  std::optional<Instant> draining_until;
  for (const Removal& removal : removals) {
    if ((removal.drains ? busy_until : draining_until) >= removal.invoked) return true;
    busy_until = std::max(busy_until, std::optional(removal.returned));
    if (removal.drains) draining_until = removal.returned;
  }
  return false;
}

// An element is claimed if mandatory calls take as many copies as can ever enter. Then no other
// call takes one, and all have left when the last of those calls returns.
void ContainerMachine::foresee(const Load& load) {
  struct Tally {
    std::int64_t unclaimed = 0;
    Instant first_invoked = never;
    Instant last_returned = std::numeric_limits<Instant>::min();
  };
  const History& history = container_->history();
  std::vector<Tally> tallies(fates_.size());
  Instant first_blind_removal = never;
  for (const ValueId value : first_contents_) ++tallies[element_of(value)].unclaimed;
  for (std::size_t i = 0; i < load.entries.size(); ++i) {
    const Entry entry = load.entries[i];
    const CallValues& request = load.requests[load.requested[i]];
    if (request.verb == Verb::add) {
      ++tallies[element_of(request.input)].unclaimed;
    } else if (entry.role == Role::open && request.verb != Verb::read) {
      first_blind_removal = std::min(first_blind_removal, history.invoked[entry.call]);
    }
    each_taken(container_->pool(), request, [&](ValueId value) {
      Tally& tally = tallies[element_of(value)];
      tally.first_invoked = std::min(tally.first_invoked, history.invoked[entry.call]);
      if (entry.role != Role::mandatory) return;
      --tally.unclaimed;
      tally.last_returned = std::max(tally.last_returned, history.returned[entry.call]);
    });
  }
  for (std::size_t e = 0; e < fates_.size(); ++e) {
    const Tally& tally = tallies[e];
    fates_[e] = tally.unclaimed <= 0 ? Fate{tally.first_invoked, tally.last_returned}
                                     : Fate{std::min(tally.first_invoked, first_blind_removal)};
  }
}

void ContainerMachine::start(Successors& out) {
  StateId state = empty;
  for (const ValueId value : first_contents_) state = inserted(state, element_of(value));
  out.push_back({state});
}

Action ContainerMachine::action_of(CallValues request) {
  if (container_->marks().of(request.input) != Mark::none) return {Verb::guess};
  if (request.verb == Verb::add) return {Verb::add, element_of(request.input)};
  if (request.verb == Verb::drain) return {Verb::drain, request.output};
  if (request.output == null_id) return {Verb::remove, no_element};
  if (request.output != absent) return {request.verb, element_of(request.output)};
  return request.verb == Verb::read ? idle_action : Action{Verb::remove, whichever};
}

Kind ContainerMachine::facts_of(Action action) {
  if (action.verb == Verb::read) return {.read_only = true};
  if (action.verb != Verb::remove || action.first != no_element) return {};
  return racing_ ? Kind{.read_only = true} : Kind::reading(empty);
}

void ContainerMachine::apply(StateId state, Action action, Successors& out) {
  const auto offer = [&](StateId next) {
    if (next != no_state) out.push_back({next});
  };
  if (state == unknown) return out.push_back({unknown, false});
  if (state == drained) return offer(action.verb == Verb::drain ? drained : no_state);
  // An element that no call finds is never needed, since the insertion may also have had no effect.
  if (action.verb == Verb::guess) {
    for (Element element = 0; element < value_of_.size(); ++element)
      offer(inserted(state, element));
    return;
  }
  if (action.verb == Verb::add) {
    return offer(is_futile(state, action.first) ? no_state : inserted(state, action.first));
  }
  if (action.verb == Verb::drain) return drain(state, action.first, out);
  if (state == empty) return offer(action.first >= no_element ? empty : no_state);
  if (action.first == no_element) return;
  if (action.first != whichever) {
    const StateId rest = removed(state, action.first);
    return offer(action.verb == Verb::read && rest != no_state ? state : rest);
  }
  leaving_.clear();
  next_out(state, leaving_);
  for (const Element element : leaving_) {
    if (!fates_[element].claimed()) offer(removed(state, element));
  }
}

// A drain need not be atomic. While no other removal runs, its steps can all be put off until its
// last. Otherwise one step cannot tell what happened, which rules out a violation but proves no
// pass.
void ContainerMachine::drain(StateId state, ValueId list, Successors& out) {
  if (!closing_.empty()) {
    if (closing_drains_take(state)) out.push_back({drained});
  } else if (list == absent || without(state, list) == empty) {
    out.push_back({empty});
  }
  if (racing_) out.push_back({unknown, false});
}

StateId ContainerMachine::without(StateId state, ValueId list) {
  for (const ValueId value : container_->pool().items(list)) {
    if (state == empty || state == no_state) return no_state;
    meter().step();
    state = removed(state, element_of(value));
  }
  return state;
}

/// Whether the contents are exactly what the closing drains took, each drain in its own order.
bool ContainerMachine::closing_drains_take(StateId state) {
  if (container_->any_order()) {
    for (const ValueId list : closing_) state = without(state, list);
    return state == empty;
  }
  const ValuePool& pool = container_->pool();
  std::size_t taken = 0;
  for (const ValueId list : closing_) taken += pool.items(list).size();
  const std::vector<Element> queue = contents(state);
  if (queue.size() != taken) return false;
  // Each way says how far each drain has come. There are several only if values repeat.
  std::set<std::vector<std::size_t>> ways{std::vector<std::size_t>(closing_.size())};
  for (const Element front : queue) {
    std::set<std::vector<std::size_t>> next;
    for (const std::vector<std::size_t>& way : ways) {
      meter().step();
      for (std::size_t d = 0; d < way.size(); ++d) {
        const std::span<const ValueId> list = pool.items(closing_[d]);
        if (way[d] == list.size() || element_of(list[way[d]]) != front) continue;
        std::vector<std::size_t> further = way;
        ++further[d];
        next.insert(std::move(further));
      }
    }
    ways = std::move(next);
  }
  return !ways.empty();
}

std::optional<Value> ContainerMachine::to_value(StateId state) {
  if (state == unknown) return std::nullopt;
  if (state == drained) return Value::array();
  Value list = Value::array();
  for (const Element element : contents(state)) list.push(container_->value(value_of_[element]));
  return list;
}

std::string ContainerMachine::objection(StateId /*state*/, KindId kind) {
  const Action does = action(kind);
  if (does.verb == Verb::drain && closing_.size() > 1) {
    return "needs the contents to be what the drains took between them";
  }
  if (does.verb == Verb::drain) return "needs the contents " + container_->words(does.first);
  if (does.verb == Verb::add || does.verb == Verb::guess || does.first == whichever) return {};
  if (does.first == no_element) return "needs it to be empty";
  return "needs " + container_->words(value_of_[does.first]) + std::string(exit_words());
}

std::size_t ContainerMachine::state_bytes() const {
  return values_.bytes() +
         elements_.capacity() * (sizeof(Element) + sizeof(ValueId) + sizeof(Fate)) +
         contents_bytes();
}

}  // namespace plumbline::builtin
