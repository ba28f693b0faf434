// Numbers the distinct calls of a subject, and takes the steps that their facts describe in full.

#include "model/builtin/builtin_machine.hpp"

namespace plumbline::builtin {
namespace {

Triple triple_of(Action action) {
  return {action.first, action.second, static_cast<std::uint32_t>(action.verb)};
}

bool is_idle(Action action) { return triple_of(action) == triple_of(idle_action); }

}  // namespace

Machine::Numbering BuiltinMachine::load(std::span<const Entry> entries, Fidelity fidelity,
                                        std::span<KindId> kinds) {
  numbers_.clear();
  // A subject's calls lie far apart. Gathering them without a branch lets the cache misses overlap.
  for (std::size_t from = 0; from < entries.size(); from += gathered_.size()) {
    const std::size_t count = std::min(gathered_.size(), entries.size() - from);
    for (std::size_t i = 0; i < count; ++i) {
      const CallValues request = model_->request(entries[from + i]);
      gathered_[i] = triple_of({request.verb, request.input, request.output});
    }
    numbers_.number_all({gathered_.data(), count}, &kinds[from]);
  }
  const std::uint32_t distinct = numbers_.size();
  requests_.resize(distinct);
  for (std::uint32_t r = 0; r < distinct; ++r) {
    const Action numbered = action(r);
    requests_[r] = {numbered.verb, numbered.first, numbered.second};
  }
  prepare({entries, requests_, kinds, fidelity == Fidelity::merged});

  numbers_.clear();
  facts_.clear();
  facts_.reserve(distinct);
  kind_of_request_.resize(distinct);
  for (std::uint32_t r = 0; r < distinct; ++r) {
    const Action does = action_of(requests_[r]);
    kind_of_request_[r] = numbers_.number(triple_of(does));
    if (kind_of_request_[r] < facts_.size()) continue;
    facts_.push_back(is_idle(does) ? Kind{.read_only = true} : facts_of(does));
  }
  if (facts_.size() < distinct) {
    for (std::size_t i = 0; i < entries.size(); ++i) kinds[i] = kind_of_request_[kinds[i]];
  }
  return Numbering::renewed;
}

Action BuiltinMachine::action(KindId kind) const {
  const Triple triple = numbers_[kind];
  return {static_cast<Verb>(triple.third), triple.first, triple.second};
}

void BuiltinMachine::step(StateId state, KindId kind, Successors& out) {
  const Kind& facts = facts_[kind];
  if (facts.leaves != no_state && (facts.overwrites || facts.needs != no_state)) {
    if (facts.overwrites || facts.needs == state) out.push_back({facts.leaves});
  } else if (is_idle(action(kind))) {
    out.push_back({state});
  } else {
    apply(state, action(kind), out);
  }
}

std::string BuiltinMachine::describe(StateId state) {
  const auto value = to_value(state);
  return value ? to_edn(*value) : "unknown";
}

std::any BuiltinMachine::save(StateId state) {
  std::optional<Value> value = to_value(state);
  return value ? std::make_any<Value>(std::move(*value)) : std::any();
}

std::size_t BuiltinMachine::bytes() const {
  return numbers_.bytes() + requests_.capacity() * (sizeof(CallValues) + sizeof(KindId)) +
         facts_.capacity() * sizeof(Kind) + state_bytes();
}

}  // namespace plumbline::builtin
