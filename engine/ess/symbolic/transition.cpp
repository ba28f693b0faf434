#include "symbolic/transition.hpp"

#include <algorithm>
#include <array>

namespace plumbline::ess {

const Value& any_subject() {
  // No history holds this name, as it is not UTF-8.
  static const Value name = "\xFF";
  return name;
}

bool Transition::is_same(const Value& a, const Value& b, bool instants) {
  const Truth same = same_value(a, b, instants, this);
  return same == Truth::unknown ? guess(Imprecision::unsolved) : same == Truth::yes;
}

/// Whether a row is outside what a partition of one subject, or of a few rows, keeps track of.
bool Transition::is_other(Index entity, const Value& identity) {
  if (!setting_.isolated) return !is_same(identity, setting_.identity(entity, setting_.subject));
  return std::none_of(setting_.named.begin(), setting_.named.end(), [&](const auto& named) {
    return named.first == entity && is_same(identity, named.second);
  });
}

Index Transition::find(Index entity, const Value& identity) {
  const Value wanted = open(identity);
  if (wanted.is_null() || is_dead() || state_.anything) return none;
  const bool ground = is_ground(wanted);
  if (const Index row = ground ? state_.store.find(entity, wanted) : none; row != none) return row;
  const std::span<const Row> rows = state_.store.rows(entity);
  for (Index row = 0; row < rows.size(); ++row) {
    const Value& held = rows[row][identity_field];
    if (!(ground && is_ground(held)) && is_same(held, wanted)) return row;
  }
  const bool unseen = setting_.open_start || (setting_.isolated && is_other(entity, wanted));
  return unseen ? first_sight(entity, wanted) : none;
}

/// One run for each verdict of the guard, instead of one for each row, saves the search from
/// guessing a row long before the answer that tells which it was.
Index Transition::find_alike(Index entity, const Value& identity, const Guard& guard) {
  if (!setting_.joint || !may_be_listed(identity)) return find(entity, identity);
  const std::span<const Row> rows = state_.store.rows(entity);
  std::array<std::vector<Value>, 3> classes;
  std::array<Index, 3> examples{};
  for (Index i = 0; i < rows.size(); ++i) {
    const Row& row = rows[i];
    const auto is_known = [&](const Guard::Read& read) {
      return read.root == Root::row && is_ground(row[read.field]);
    };
    if (!is_ground(row[identity_field]) || !guard.now_offsets.empty() ||
        !std::all_of(guard.reads.begin(), guard.reads.end(), is_known) ||
        !may_be(identity, row[identity_field])) {
      continue;
    }
    const auto verdict = static_cast<std::size_t>(evaluate(guard, {.row = row}));
    classes[verdict].push_back(row[identity_field]);
    examples[verdict] = i;
  }
  for (std::size_t verdict = 0; verdict < classes.size(); ++verdict) {
    if (classes[verdict].empty()) continue;
    const bool within = choose(2) == 0;
    require_listed(identity, classes[verdict], within);
    if (within) return examples[verdict];
    if (!may_be_listed(identity)) break;
  }
  return find(entity, identity);
}

/// A row that no step has looked for may be missing, or in any state with any values.
Index Transition::first_sight(Index entity, const Value& identity) {
  for (const auto& [of, seen] : state_.seen) {
    if (of == entity && is_same(seen, identity)) return none;
  }
  state_.seen.emplace_back(entity, identity);
  const Entity& declared = system_.entities[entity];
  const std::size_t state = choose(declared.states.size() + 1);
  if (state == 0) return none;
  const std::vector<bool>& kept = relevance_.kept[entity];
  Row row = {identity, declared.states[state - 1]};
  for (Index field = state_field + 1; field < kept.size(); ++field) {
    row.push_back(kept[field] ? fresh(declared.fields[field].type) : undetermined());
  }
  for (const Guard& invariant : declared.invariants) {
    const auto is_kept = [&](const Guard::Read& read) {
      return read.field != identity_field && kept[read.field];
    };
    if (std::all_of(invariant.reads.begin(), invariant.reads.end(), is_kept)) {
      keep_invariant(invariant, {.row = row});
    }
  }
  state_.store.add(entity, std::move(row));
  return static_cast<Index>(state_.store.rows(entity).size() - 1);
}

void Transition::settle_named(Index entity) {
  for (const auto& [of, identity] : setting_.named) {
    if (entity == none || of == entity) find(of, identity);
  }
}

bool Transition::scan(Index entity, bool deciding) {
  if (deciding && (setting_.isolated || (setting_.open_start && choose(2) == 1))) {
    note(Imprecision::unseen_rows);
    return false;
  }
  if (setting_.open_start) settle_named(entity);
  return true;
}

std::vector<Value> Transition::input_of(Index command,
                                        const std::optional<std::vector<Value>>& recorded) {
  if (recorded) return *recorded;
  const std::vector<Field>& fields = system_.commands[command].input;
  std::vector<bool> needed = relevance_.inputs[command];
  for (const Address& address : setting_.namings[command].addresses) {
    if (address.input.field != none) needed[address.input.field] = true;
  }
  std::vector<Value> input(fields.size(), undetermined());
  for (std::size_t i = 0; i < fields.size(); ++i) {
    if (needed[i]) input[i] = fresh(fields[i].type);
  }
  return input;
}

/// An anonymous call leaves its identity unknown. Where only one subject's rows are kept, it is
/// also tried as a call on that subject.
Transition::Named Transition::name_subject(const CallKind& kind, std::vector<Value>& input) {
  const Naming& naming = setting_.namings[kind.shape.command];
  if (naming.addresses.empty()) return {};
  const Value& name = kind.vouched     ? any_subject()
                      : setting_.joint ? kind.subject
                                       : setting_.subject;
  if (kind.shape.anonymous && !kind.vouched) {
    const bool may_be_it = name == any_subject()
                               ? !relevance_.identities || kind.shape.outcome == none
                               : !name.text().empty() || naming.may_be_empty;
    if (setting_.joint || !may_be_it || choose(2) == 1) return {};
  }
  const Address& address = naming.addresses[naming.manifold ? choose(naming.addresses.size()) : 0];
  Named named{&address, setting_.identity(address.entity, name)};
  if (address.input.field == none) return named;
  Value& given = input[address.input.field];
  const Command& command = system_.commands[kind.shape.command];
  if (!address.input.members.empty() || (naming.manifold && kind.input)) {
    const Value identity = open(follow(given, address.input.members, this));
    require(identity.is_null() ? !command.subject : is_same(identity, named.identity));
  } else if (!kind.input && !command.subject &&
             system_.is_optional(command.input[address.input.field].type) && choose(2) == 1) {
    given = {};
  } else if (!given.is_null()) {
    given = named.identity;
  }
  return named;
}

void Transition::call(const CallKind& kind) {
  std::vector<Value> input = input_of(kind.shape.command, kind.input);
  for (const auto& [field, value] : kind.given) input[field] = value;
  const Named named = name_subject(kind, input);
  if (kind.vouched && find(named.address->entity, named.identity) == none) {
    const Entity& entity = system_.entities[named.address->entity];
    Row row = {named.identity, entity.initial};
    row.resize(entity.fields.size(), undetermined());
    state_.store.add(named.address->entity, std::move(row));
  }
  execute(kind, input, named);
  if ((setting_.isolated || (named.address == nullptr && !setting_.joint)) && !is_dead())
    forget_other_subjects();
}

bool Transition::repeats(Index binding) const {
  return setting_.redelivers && may_repeat(system_.bindings[binding]);
}

void Transition::fire(std::size_t trigger) {
  const Trigger fired = state_.triggers[trigger];
  if (!repeats(fired.binding))
    state_.triggers.erase(state_.triggers.begin() + static_cast<std::ptrdiff_t>(trigger));
  const Index command = system_.bindings[fired.binding].command;
  execute({.shape = {.command = command}, .input = std::vector<Value>()}, fired.input, {});
}

void Transition::interfere(const Interference& interference) {
  const Index entity = interference.entity;
  const Value identity = setting_.identity(entity, setting_.subject);
  Change change{entity, find(entity, identity)};
  require((change.row == none) == interference.from.is_null());
  if (is_dead()) return;
  if (change.row == none) {
    change.after.resize(system_.entities[entity].fields.size(), undetermined());
    change.after[identity_field] = identity;
  } else {
    change.after = state_.store.rows(entity)[change.row];
    require(change.after[state_field] == interference.from);
  }
  change.after[state_field] = interference.to;
  for (const Index field : interference.fields) change.after[field] = undetermined();
  if (interference.to.is_null()) change.after.clear();
  state_.store.commit({change});
  had_effect_ = true;
}

void Transition::execute(const CallKind& kind, std::span<const Value> input, const Named& named) {
  const Command& command = system_.commands[kind.shape.command];
  std::vector<Value> caller;
  caller.reserve(system_.caller.size());
  for (const Field& attribute : system_.caller) caller.push_back(fresh(attribute.type));
  Request request{.command = &command,
                  .input = input,
                  .input_absent = !kind.input && command.input_absent != none && choose(2) == 1,
                  .caller = caller,
                  .now = kind.now.is_null() ? nullptr : &kind.now,
                  .unknowns = this};
  const Branch branch = decide(system_, state_.store, request).possible.back();
  if (state_.anything) return;
  require(branch.outcome != none &&
          (kind.shape.outcome == none || kind.shape.outcome == branch.outcome) &&
          std::find(kind.closed.begin(), kind.closed.end(), branch.chosen) == kind.closed.end());
  if (is_dead()) return;
  retain(kind, branch.outcome);
  const Outcome& outcome = command.outcomes[branch.outcome];
  const bool creates_subject = named.address != nullptr &&
                               outcome.subject.effect == Effect::creates &&
                               outcome.instance == named.address->input;
  if (creates_subject) request.identity = &named.identity;
  Step step = perform(system_, state_.store, request, branch.outcome);
  if (state_.anything) return;
  require(step.status != Step::Status::impossible);
  if (is_dead()) return;
  if (step.status == Step::Status::undecided) note(Imprecision::undecided_guard);
  if (creates_subject) require(is_same(step.changes[0].after[identity_field], named.identity));
  if (relevance_.unusable[kind.shape.command] != nullptr) note(Imprecision::unusable_invariant);
  check_published(kind, step);
  had_effect_ |= !relevance_.is_inert(outcome);
  commit(std::move(step));
}

void Transition::check_published(const CallKind& kind, const Step& step) {
  for (const auto& [event, source, value] : kind.published) {
    const Value& given = step.events[event].fields[source->field];
    if (is_dead() || is_same(given, value, may_hold_instants(system_, source->type))) continue;
    // Rows that the state does not hold may have been counted as well.
    require(counts_rows(*source) && (setting_.open_start || setting_.isolated));
    note(Imprecision::unseen_rows);
  }
}

/// A request has its original answer once, and only then can it be replayed.
void Transition::retain(const CallKind& kind, Index outcome) {
  const std::vector<Outcome>& outcomes = system_.commands[kind.shape.command].outcomes;
  const auto is_retained = [&](Index origin) {
    return std::count(state_.retained.begin(), state_.retained.end(),
                      std::pair(kind.request, origin)) > 0;
  };
  if (const Index origin = outcomes[outcome].replays; origin != none) {
    if (kind.replay == CallKind::Replay::unlinked || setting_.isolated)
      return note(Imprecision::unlinked_replay);
    return require(kind.replay == CallKind::Replay::linked && is_retained(origin));
  }
  const auto repeats_it = [&](const Outcome& other) { return other.replays == outcome; };
  if (kind.request == none || std::none_of(outcomes.begin(), outcomes.end(), repeats_it)) return;
  require(!is_retained(outcome));
  state_.retained.emplace_back(kind.request, outcome);
  had_effect_ = true;
}

/// The specification does not say what follows a step that breaks an invariant.
void Transition::check_invariants(const Change& change) {
  if (change.after.empty() || setting_.isolated) return;
  const Entity& entity = system_.entities[change.entity];
  const auto is_changed = [&](const Guard::Read& read) {
    return state_.store.rows(change.entity)[change.row][read.field] != change.after[read.field];
  };
  for (const Guard& invariant : entity.invariants) {
    if (change.row != none &&
        std::none_of(invariant.reads.begin(), invariant.reads.end(), is_changed))
      continue;
    Row row = change.after;
    for (const Guard::Read& read : invariant.reads) {
      Value& value = row[read.field];
      if (value == unwritten() || value == undetermined())
        value = fresh(entity.fields[read.field].type);
    }
    if (evaluate(invariant, {.row = row, .unknowns = this}) == Truth::no)
      note(Imprecision::broken_invariant);
  }
}

/// Drops what nothing reads. A required field that no outcome has written is the implementation's.
void Transition::complete(Index entity, Row& row) {
  for (Index field = state_field + 1; field < row.size(); ++field) {
    const Index type = system_.entities[entity].fields[field].type;
    if (!relevance_.kept[entity][field]) {
      row[field] = undetermined();
    } else if (row[field] == unwritten()) {
      row[field] = system_.is_optional(type) ? Value() : fresh(type);
    }
  }
}

void Transition::commit(Step step) {
  for (Change& change : step.changes) {
    check_invariants(change);
    complete(change.entity, change.after);
  }
  state_.store.commit(std::move(step.changes));
  for (const Emitted& event : step.events) {
    for (Index i = 0; i < system_.bindings.size(); ++i) {
      const Binding& binding = system_.bindings[i];
      if (!relevance_.fires[i] || binding.event != event.message || setting_.isolated) continue;
      if (evaluate(binding.filter, {.input = event.fields, .unknowns = this}) != Truth::yes)
        continue;
      std::vector<Value> input = input_of(binding.command, std::nullopt);
      for (Index field = 0; field < input.size(); ++field) {
        const auto mapped = std::find_if(binding.mapping.begin(), binding.mapping.end(),
                                         [&](const Assignment& one) { return one.field == field; });
        Value value = mapped == binding.mapping.end()             ? Value()
                      : mapped->kind == Assignment::Kind::literal ? mapped->literal
                      : mapped->kind == Assignment::Kind::input
                          ? follow(event.fields[mapped->path.field], mapped->path.members, this)
                          : undetermined();
        if (input[field] != undetermined() && value != undetermined())
          input[field] = std::move(value);
      }
      const auto is_alike = [&](const Trigger& one) {
        return one.binding == i && one.input == input;
      };
      if (repeats(i) && std::any_of(state_.triggers.begin(), state_.triggers.end(), is_alike))
        continue;
      state_.triggers.push_back({i, std::move(input)});
      had_effect_ = true;
    }
  }
}

/// What an anonymous call did to another row is that row's partition's business.
void Transition::forget_other_subjects() {
  std::vector<Change> deletions;
  for (Index entity = 0; entity < system_.entities.size(); ++entity) {
    const std::span<const Row> rows = state_.store.rows(entity);
    for (Index row = 0; row < rows.size(); ++row) {
      if (is_other(entity, rows[row][identity_field])) deletions.push_back({entity, row});
    }
  }
  state_.store.commit(std::move(deletions));
  std::erase_if(state_.seen, [&](const auto& seen) { return is_other(seen.first, seen.second); });
  std::erase_if(state_.triggers, [&](const Trigger& trigger) {
    const std::vector<Address>& addresses =
        setting_.namings[system_.bindings[trigger.binding].command].addresses;
    return !addresses.empty() &&
           is_other(addresses[0].entity, trigger.input[addresses[0].input.field]);
  });
}

}  // namespace plumbline::ess
