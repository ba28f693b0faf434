// Reads a call's input, events, decision time and retries, and finds what in them fits no state.

#include "check/kinds.hpp"

#include <algorithm>

#include <plumbline/detail/partitions.hpp>

#include "interpret/unknowns.hpp"
#include "interpret/values.hpp"
#include "value/spelling.hpp"

namespace plumbline::ess {
namespace {

std::uint64_t origin_key(Index command, ValueId subject) {
  return std::uint64_t{command} << 32 | subject;
}

/// Why an input is no request of the command.
std::string input_flaw(const System& system, const Command& command, const Value& input) {
  for (const Field& field : command.input) {
    if (conform(system, field.type, input[field.name])) continue;
    if (input[field.name].is_null()) return "has no input `" + field.name + "`";
    return "has the input `" + field.name + "`, " + excerpt(to_json(input[field.name])) +
           ", which is no valid " + system.types[field.type].name;
  }
  for (const Member& member : input.members()) {
    if (index_of(command.input, member.name) == none)
      return "has the undeclared input " + excerpt(member.name);
  }
  return "has an input that is no object";
}

/// The value of a payload field, if the input or a literal determines it.
std::optional<Value> mapped_value(const Assignment& source,
                                  const std::optional<std::vector<Value>>& input) {
  if (source.kind == Assignment::Kind::literal) return source.literal;
  if (source.kind != Assignment::Kind::input || !input) return std::nullopt;
  Value value = follow((*input)[source.path.field], source.path.members, nullptr);
  return value.is_null() && !source.parts.empty() ? mapped_value(source.parts[0], input) : value;
}

/// Why the recorded events are not those that the outcome emits; empty if they are.
std::string events_flaw(const System& system, const Outcome& outcome, const Value& events) {
  Value declared = Value::array();
  Value recorded = Value::array();
  for (const Emission& event : outcome.emits) declared.push(system.events[event.message].name);
  for (const Value& event : events.items()) recorded.push(event["event"]);
  if (declared == recorded) return {};
  return "emitted " + excerpt(to_json(recorded)) + " where `" + outcome.name + "` emits " +
         to_json(declared);
}

}  // namespace

KindReader::KindReader(const Calls& calls) : calls_(calls) {
  for (const Command& command : calls.system().commands)
    arranged_.emplace_back(command.outcomes.size(), never);
  if (calls.history().ess) note_arrangements();
  note_origins();
}

void KindReader::note_arrangements() {
  const History& history = calls_.history();
  for (const EssDetail& detail : history.ess->details) {
    if (detail.arranged == absent || !calls_.is_command(detail.call)) continue;
    for (const ValueId name : history.values.items(detail.arranged)) {
      const Index outcome =
          index_of(calls_.command(detail.call).outcomes, history.values.text(name));
      if (outcome == none) continue;
      Instant& first = arranged_[calls_.shape(detail.call).command][outcome];
      first = std::min(first, history.invoked[detail.call]);
    }
  }
}

/// A recorder that writes retry_of somewhere is taken to write it everywhere.
void KindReader::note_origins() {
  const History& history = calls_.history();
  const auto is_replay = [&](const CallShape& shape) {
    return shape.outcome != none &&
           calls_.system().commands[shape.command].outcomes[shape.outcome].replays != none;
  };
  bool any = false;
  for (Index i = 0; i < calls_.shapes().size(); ++i)
    any |= calls_.occurs(i) && is_replay(calls_.shapes()[i]);
  if (!any || !calls_.requests().empty()) return;
  for (CallId call = 0; call < history.size(); ++call) {
    if (!calls_.is_command(call) || !calls_.naming(calls_.shape(call).command).replays) continue;
    const CallShape& shape = calls_.shape(call);
    const std::vector<Outcome>& outcomes = calls_.command(call).outcomes;
    const auto repeats_it = [&](const Outcome& other) { return other.replays == shape.outcome; };
    if (shape.outcome == none ? shape.undeclared
                              : std::none_of(outcomes.begin(), outcomes.end(), repeats_it))
      continue;
    for (const ValueId subject : {calls_.subjects()[call], left_out}) {
      Instant& first =
          first_origins_.try_emplace(origin_key(shape.command, subject), never).first->second;
      first = std::min(first, history.invoked[call]);
    }
  }
}

CallKind::Replay KindReader::replay_of(CallId call, const CallShape& shape) const {
  if (calls_.request_of(call) != no_call) return CallKind::Replay::linked;
  if (shape.outcome == none || calls_.command(call).outcomes[shape.outcome].replays == none) {
    return CallKind::Replay::barred;
  }
  for (const ValueId subject :
       {shape.anonymous ? left_out : calls_.subjects()[call], calls_.nobody()}) {
    const auto first = first_origins_.find(origin_key(shape.command, subject));
    if (first != first_origins_.end() && first->second <= calls_.history().returned[call]) {
      return CallKind::Replay::unlinked;
    }
  }
  return CallKind::Replay::barred;
}

/// A payload field that the call's own record determines is checked here, and the step checks the
/// others. So most calls with events still share their kind.
void KindReader::read_events(CallId call, const Value& events, CallKind& kind) const {
  const System& system = calls_.system();
  const Command& command = calls_.command(call);
  const Outcome& outcome = command.outcomes[kind.shape.outcome];
  const Naming& naming = calls_.naming(kind.shape.command);
  kind.flaw = events_flaw(system, outcome, events);
  const auto check = [&](Index event, const Assignment& source, std::optional<Value> expected) {
    const Value& written = events.items()[event]["payload"][source.name];
    const Value value = conform(system, source.type, written).value_or(written);
    if (!expected && !kind.shape.anonymous && !naming.manifold &&
        publishes_subject(system, command, outcome, event, source)) {
      expected =
          identity_of(system, naming.addresses[0].entity, calls_.name_of(calls_.subjects()[call]));
    }
    if (!expected) return value;
    if (same_value(*expected, value, may_hold_instants(system, source.type), nullptr) !=
        Truth::yes) {
      kind.flaw = "published `" + source.name + "` as " + excerpt(to_json(written)) + " where `" +
                  outcome.name + "` gives " + excerpt(to_json(*expected));
    }
    return value;
  };
  for (Index event = 0; event < outcome.emits.size() && kind.flaw.empty(); ++event) {
    for (const Assignment& source : outcome.emits[event].payload) {
      Value value = check(event, source, mapped_value(source, kind.input));
      // A call that addresses a row without naming it is searched with all rows by their
      // identities.
      const bool names_its_row = kind.shape.anonymous && command.subject &&
                                 publishes_subject(system, command, outcome, event, source);
      if (!names_its_row && !needs_step(system, calls_.usage(), command, outcome, event, source))
        continue;
      if (value.is_null() && !conform(system, source.type, value)) {
        kind.flaw = "published `" + system.events[outcome.emits[event].message].name +
                    "` without its field `" + source.name + "`";
      }
      kind.published.push_back({event, &source, std::move(value)});
    }
  }
  // The identity of a new row is published even if the payload gives it no source.
  if (outcome.carrier == none || !kind.flaw.empty()) return;
  const Field& carried =
      system.events[outcome.emits[outcome.carrier].message].fields[outcome.carrier_field];
  check(outcome.carrier, {carried.name, outcome.carrier_field, carried.type}, std::nullopt);
}

void KindReader::read_input(CallId call, const Relevance& relevance, CallKind& kind) const {
  const Naming& naming = calls_.naming(kind.shape.command);
  std::vector<bool> needed = relevance.inputs[kind.shape.command];
  for (const Address& address : naming.addresses) {
    if (address.input.field == none) continue;
    const Value identity =
        follow((*kind.input)[address.input.field], address.input.members, nullptr);
    // The step puts the subject in, so that the input need not hold it.
    needed[address.input.field] =
        naming.manifold || identity.is_null() || !address.input.members.empty();
    if (naming.manifold || identity.is_null()) continue;
    const Value name = calls_.name_of(calls_.subjects()[call]);
    if (identity != identity_of(calls_.system(), address.entity, name)) {
      kind.flaw =
          "has an input that names " + excerpt(to_json(identity)) + ", which is not its subject";
    }
  }
  for (std::size_t i = 0; i < needed.size(); ++i) {
    if (!needed[i]) (*kind.input)[i] = undetermined();
  }
}

CallKind KindReader::kind_of(Entry entry, const Relevance& relevance) const {
  const History& history = calls_.history();
  const CallId call = entry.call;
  const CallShape& recorded = calls_.shape(call);
  const Command& command = calls_.command(call);
  CallKind kind{.shape = entry.role == Role::open ? calls_.shapes()[recorded.unanswered] : recorded,
                .input = calls_.input(call)};
  kind.replay = replay_of(call, kind.shape);
  if (const EssDetail* detail = calls_.detail(call)) {
    if (detail->decision_time != absent) kind.replay = CallKind::Replay::barred;
    if (relevance.reads_clock[recorded.command])
      kind.now = history.values.value(detail->decision_time);
    for (Index i = 0; detail->arranged != absent && i < command.outcomes.size(); ++i) {
      const Outcome& outcome = command.outcomes[i];
      const Instant first = arranged_[recorded.command][i];
      if (outcome.condition.kind == Condition::Kind::external && outcome.replays == none &&
          (first == never || (entry.role != Role::open && first > history.returned[call]))) {
        kind.closed.push_back(i);
      }
    }
    if (detail->events != absent && kind.shape.outcome != none)
      read_events(call, history.values.value(detail->events), kind);
  }
  if (kind.input) {
    read_input(call, relevance, kind);
  } else if (history.input[call] != absent && history.input[call] != null_id) {
    kind.flaw = input_flaw(calls_.system(), command, history.values.value(history.input[call]));
  }
  const bool detailed = (calls_.codes()[call] & Calls::detailed) != 0;
  if (detailed && kind.flaw.empty() && calls_.has_ill_typed_subject(call)) {
    const System& system = calls_.system();
    const Entity& entity = system.entities[calls_.naming(recorded.command).addresses[0].entity];
    kind.flaw = "has a subject_key that is no valid " +
                system.types[entity.fields[identity_field].type].name;
  }
  return kind;
}

Index* KindCache::find(const KindReader& reader, Entry entry, const Relevance& relevance,
                       std::uint64_t ignored, std::vector<ValueId>& input) {
  const Calls& calls = reader.calls();
  const History& history = calls.history();
  const CallId call = entry.call;
  const CallShape& shape = calls.shape(call);
  const Naming& naming = calls.naming(shape.command);
  input.clear();
  if (naming.constrained || naming.manifold || naming.replays || calls.has_capitalised_uuids() ||
      calls.detail(call) != nullptr || history.key[call] == absent ||
      calls.subjects()[call] != history.key[call] ||
      (history.input[call] != absent && !calls.input_ids(call, input)) || input.size() > 64) {
    return nullptr;
  }
  for (const Address& address : naming.addresses) {
    if (address.input.field == none || input.empty()) continue;
    if (!address.input.members.empty() || input[address.input.field] != history.key[call])
      return nullptr;
    ignored |= std::uint64_t{1} << address.input.field;
  }
  interning::Triple record{none, calls.codes()[call], entry.role == Role::open ? 1U : 0U};
  for (Index field = 0; field < input.size(); ++field) {
    if (relevance.inputs[shape.command][field] && (ignored >> field & 1) == 0)
      record = {records_.number(record), field, input[field]};
  }
  const Index number = records_.number(record);
  numbers_.resize(records_.size(), none);
  return &numbers_[number];
}

}  // namespace plumbline::ess
