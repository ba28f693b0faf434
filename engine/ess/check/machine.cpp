// Numbers the states and kinds of one partition, and follows every case of a step.

#include "check/machine.hpp"

#include <algorithm>
#include <utility>

namespace plumbline::ess {
namespace {

/// States and kinds that partitions share are dropped once they take this many bytes.
constexpr std::size_t most_shared_bytes = std::size_t{8} << 20;
/// Past this many states that pending bindings lead to, a step may lead to any state.
constexpr std::size_t most_states_of_firing = 256;

constexpr StateId empty_store = 0;

void add_successor(Successors& out, Successor next) {
  const auto same =
      std::find_if(out.begin(), out.end(), [&](Successor one) { return one.state == next.state; });
  if (same == out.end()) {
    out.push_back(next);
  } else {
    same->certain |= next.certain;
  }
}

std::size_t bytes_of(const System& system, const Canonical& state) {
  // The key spells every value once, and a value's body costs a few times its spelling.
  std::size_t bytes = 192 + state.key.size() + state.state.variables.size() * sizeof(Variable) +
                      state.state.relations.size() * sizeof(Relation) +
                      state.state.retained.size() * 8;
  for (const Variable& variable : state.state.variables)
    bytes += variable.domain.points() * sizeof(Value);
  for (Index entity = 0; entity < system.entities.size(); ++entity) {
    bytes += 48 + state.state.store.rows(entity).size() *
                      (48 + system.entities[entity].fields.size() * sizeof(Value));
  }
  return bytes;
}

}  // namespace

StoreMachine::StoreMachine(const Model& model)
    : model_(model),
      calls_(model.calls()),
      setting_{.system = &model.system(),
               .namings = calls_.namings(),
               .open_start = model.open_start(),
               .isolated = model.is_isolated(),
               .redelivers = model.approximation() != Approximation::single_delivery} {}

Machine::Numbering StoreMachine::turn_to(std::span<const Entry> entries, Fidelity fidelity) {
  const Grouping& grouping = model_.grouping();
  const auto named = std::find_if(entries.begin(), entries.end(),
                                  [&](Entry entry) { return !calls_.shape(entry.call).anonymous; });
  subject_ = named == entries.end() ? std::nullopt : std::optional(calls_.subjects()[named->call]);
  const bool has_joints = grouping.has_joints() && !entries.empty();
  const ValueId key =
      has_joints ? grouping.keys()[(named == entries.end() ? entries[0] : *named).call] : absent;
  const bool joint = has_joints && grouping.is_joint(key);
  const bool shared = !joint && !setting_.isolated && !model_.relevance(fidelity).identities &&
                      subject_ != calls_.nobody();
  if (!requests_.empty()) requests_ = {};
  if (shared && shared_ && fidelity == fidelity_ && bytes() < most_shared_bytes)
    return Numbering::kept;

  if (fidelity != fidelity_ || joint != setting_.joint) {
    facts_.clear();
    for (const CallShape& shape : calls_.shapes())
      facts_.push_back(joint ? Kind{} : model_.facts_of({shape}, fidelity, false));
  }
  fidelity_ = fidelity;
  shared_ = shared;
  prepared_ = joint && grouping.is_prepared(key);
  setting_.relevance = &model_.relevance(fidelity);
  setting_.joint = joint;
  setting_.subject = shared || !subject_ ? any_subject() : calls_.name_of(*subject_);
  had_unnamed_.assign(model_.system().entities.size(), false);
  states_.clear();
  state_ids_.clear();

  detailed_.clear();
  detailed_ids_.clear();
  cached_kinds_ = {};
  facts_.resize(calls_.shapes().size());
  bytes_ = facts_.size() * sizeof(Kind);
  number(canonical(model_.system(), {.store = Store(model_.system())}));
  return Numbering::renewed;
}

Machine::Numbering StoreMachine::load(std::span<const Entry> entries, Fidelity fidelity,
                                      std::span<KindId> kinds) {
  const Numbering numbering = turn_to(entries, fidelity);
  const Calls::Code* codes = calls_.codes().data();
  const CallShape* shapes = calls_.shapes().data();
  const bool all_detailed = setting_.joint || model_.reads_every_call();
  for (std::size_t i = 0; i < entries.size(); ++i) {
    const Calls::Code code = codes[entries[i].call];
    if (all_detailed || code >= Calls::detailed) [[unlikely]] {
      kinds[i] = detailed_kind(entries[i]);
    } else {
      kinds[i] = entries[i].role == Role::open ? shapes[code].unanswered : code;
    }
  }
  if (model_.approximation() == Approximation::few_rows) {
    setting_.named = model_.tracked();
  } else if (setting_.open_start || setting_.isolated) {
    list_named(entries);
  }
  return numbering;
}

KindId StoreMachine::detailed_kind(Entry entry) {
  meter().step();
  Index* const cached =
      shared_ && !model_.reads_every_call()
          ? cached_kinds_.find(model_.kind_reader(), entry, *setting_.relevance, 0, input_)
          : nullptr;
  if (cached == nullptr) return read_kind(entry);
  if (*cached == none) *cached = read_kind(entry);
  return *cached;
}

KindId StoreMachine::read_kind(Entry entry) {
  CallKind kind = model_.kind_reader().kind_of(entry, *setting_.relevance);
  if (setting_.joint && !kind.shape.anonymous)
    kind.subject = calls_.name_of(calls_.subjects()[entry.call]);
  kind.vouched = entry.role != Role::open && model_.grouping().is_vouched_for(entry.call);
  if (const CallId first = calls_.request_of(entry.call); first != no_call) {
    kind.request = requests_.try_emplace(first, requests_.size()).first->second;
  }
  const auto id = static_cast<KindId>(calls_.shapes().size() + detailed_ids_.number(kind.key()));
  if (id == facts_.size()) {
    bytes_ +=
        sizeof(CallKind) + 64 * (1 + kind.published.size() + (kind.input ? kind.input->size() : 0));
    facts_.push_back(model_.facts_of(kind, *fidelity_, setting_.joint));
    detailed_.push_back(std::move(kind));
  }
  return id;
}

void StoreMachine::list_named(std::span<const Entry> entries) {
  std::vector<std::pair<Index, ValueId>> named;
  for (const Entry entry : entries) {
    const CallShape& shape = calls_.shape(entry.call);
    if (shape.anonymous && setting_.joint) continue;
    for (const Address& address : calls_.naming(shape.command).addresses) {
      named.emplace_back(address.entity, setting_.joint ? calls_.subjects()[entry.call] : absent);
    }
  }
  std::sort(named.begin(), named.end());
  named.erase(std::unique(named.begin(), named.end()), named.end());
  setting_.named.clear();
  for (const auto& [entity, subject] : named) {
    setting_.named.emplace_back(
        entity,
        setting_.identity(entity, setting_.joint ? calls_.name_of(subject) : setting_.subject));
  }
}

CallKind StoreMachine::kind_at(KindId kind) const {
  const std::span<const CallShape> shapes = calls_.shapes();
  return kind < shapes.size() ? CallKind{shapes[kind]} : detailed_[kind - shapes.size()];
}

StateId StoreMachine::number(Canonical state) {
  const StateId id = state_ids_.number(state.key);
  if (id == states_.size()) {
    bytes_ += bytes_of(model_.system(), state);
    for (Index entity = 0; setting_.joint && entity < had_unnamed_.size(); ++entity) {
      // Such rows come last.
      const std::span<const Row> rows = state.state.store.rows(entity);
      if (!rows.empty() && !is_ground(rows.back()[identity_field])) had_unnamed_[entity] = true;
    }
    states_.push_back(std::move(state.state));
  }
  return id;
}

void StoreMachine::branch(StateId state, const Action& action, bool stays, bool may_idle,
                          Successors& out) {
  const System& system = model_.system();
  Choices choices(meter());
  for (bool more = true; more && !choices.exhausted(); more = choices.advance()) {
    Transition run(setting_, states_[state], choices);
    action(run);
    const bool idle = stays || (may_idle && !run.had_effect() && !run.state().anything);
    if (!run.is_dead()) run.finish();
    if (run.is_dead() || choices.exhausted()) continue;
    const bool certain = run.imprecisions() == 0;
    if (!certain) model_.note(run.imprecisions());
    add_successor(out, {idle ? state : number(canonical(system, run.state())), certain});
    if (stays && certain) break;
  }
  if (!shared_) surcharge(choices.work());
  if (!choices.exhausted()) return;
  model_.note(bit_of(Imprecision::too_many_cases));
  add_successor(out, {stays ? state : number(canonical(system, {.anything = true})), false});
}

/// Adds the states that bindings and interferences lead to before the next call takes effect.
void StoreMachine::add_unrecorded_steps(Successors& out) {
  if (!setting_.relevance->any_fires && !setting_.isolated) return;
  for (std::size_t i = 0; i < out.size(); ++i) {
    const Successor from = out[i];
    Successors fired;
    for (std::size_t trigger = 0; trigger < states_[from.state].triggers.size(); ++trigger) {
      branch(from.state, [&](Transition& run) { run.fire(trigger); }, false, true, fired);
    }
    for (const Interference& interference : model_.interferences()) {
      const auto is_named = [&](const auto& named) { return named.first == interference.entity; };
      if (std::none_of(setting_.named.begin(), setting_.named.end(), is_named)) continue;
      branch(
          from.state, [&](Transition& run) { run.interfere(interference); }, false, false, fired);
    }
    for (const Successor next : fired)
      add_successor(out, {next.state, next.certain && from.certain});
    if (out.size() <= most_states_of_firing) continue;
    model_.note(bit_of(Imprecision::too_many_cases));
    return add_successor(out, {number(canonical(model_.system(), {.anything = true})), false});
  }
}

Successors StoreMachine::prepared_starts() {
  const System& system = model_.system();
  Successors states = {{empty_store}};
  for (const Precondition& precondition : system.preconditions) {
    const Command& command = system.commands[precondition.command];
    if (!command.unsupported.empty()) continue;
    CallKind kind{.shape = {.command = precondition.command,
                            .outcome = precondition.outcome,
                            .anonymous = true}};
    if (!precondition.uses_fixtures)
      kind.input = conform(system, command.input, precondition.input);
    Successors after;
    for (const Successor from : states) {
      Successors next;
      branch(from.state, [&](Transition& run) { run.call(kind); }, false, false, next);
      for (const Successor one : next)
        add_successor(after, {one.state, one.certain && from.certain});
    }
    states = std::move(after);
  }
  add_unrecorded_steps(states);
  return states;
}

void StoreMachine::start(Successors& out) {
  if (!prepared_ && setting_.named.empty()) return out.push_back({empty_store});
  Successors states;
  if (prepared_) {
    // A history may have been recorded with its preconditions as calls, or after them.
    states = prepared_starts();
    add_successor(states, {empty_store});
  } else if (setting_.joint) {
    states.push_back({empty_store});
  } else {
    branch(empty_store, [](Transition& run) { run.settle_named(); }, false, false, states);
    add_unrecorded_steps(states);
  }
  out.insert(out.end(), states.begin(), states.end());
}

void StoreMachine::step(StateId state, KindId kind, Successors& out) {
  const CallKind call = kind_at(kind);
  if (call.shape.undeclared || !call.flaw.empty() || !calls_.usage().called[call.shape.command])
    return;
  if (states_[state].anything) return out.push_back({state, false});
  Successors next;
  // An open call that changes nothing is as good as one that never ran.
  const auto step_from = [&](StateId from) {
    branch(
        from, [&](Transition& run) { run.call(call); }, facts_[kind].read_only,
        call.shape.outcome == none, next);
  };
  step_from(state);
  if (calls_.has_reads() && setting_.relevance->any_fires) {
    // A read may have seen the state before a binding fired, so that state must lead on too.
    Successors fired = {{state}};
    add_unrecorded_steps(fired);
    for (const Successor from : std::span(fired).subspan(1)) {
      Successors before = std::exchange(next, {});
      if (states_[from.state].anything)
        next.push_back(from);
      else
        step_from(from.state);
      for (const Successor one : next)
        add_successor(before, {one.state, one.certain && from.certain});
      next = std::move(before);
    }
  }
  add_unrecorded_steps(next);
  std::stable_partition(next.begin(), next.end(), [](Successor one) { return one.certain; });
  out.insert(out.end(), next.begin(), next.end());
}

}  // namespace plumbline::ess
