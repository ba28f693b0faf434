// Reads one command of the IR, and sorts its outcomes into the stages in which the interpreter
// tries them.

#include <algorithm>
#include <limits>
#include <utility>

#include "ir/later.hpp"
#include "ir/operand.hpp"
#include "ir/read_ir.hpp"

namespace plumbline::ess {
namespace {

void read_row_effect(const System& system, const Value& written, RowEffect& effect) {
  const std::string& name = written["effect"].text();
  const auto known =
      enumerator<Effect>(name, {"", "creates", "moves", "updates", "preserves", "deletes"});
  if (known <= Effect::nothing) throw Unsupported("has the unknown effect `" + name + "`");
  effect.effect = *known;
  effect.entity = declared(system.entities, written["entity"], "entity");
  if (effect.effect == Effect::creates) {
    effect.to =
        written["into"].is_null() ? system.entities[effect.entity].initial : written["into"];
  }
}

void read_transition(const Value& written, RowEffect& effect) {
  if (written.is_null()) return;
  effect.effect = Effect::moves;
  effect.from.assign(written["from"].items().begin(), written["from"].items().end());
  effect.to = written["to"];
}

/// `count: {op: n}` or `exists` as a range of sizes.
void read_count(const Value& test, Condition& condition) {
  condition.kind = Condition::Kind::selection_count;
  condition.most = std::numeric_limits<std::int64_t>::max();
  if (test["exists"].is(Value::Type::boolean)) {
    (test["exists"].boolean() ? condition.least : condition.most) = test["exists"].boolean();
    return;
  }
  using enum Comparison;
  const std::span<const Member> bounds = test["count"].members();
  const auto op = bounds.size() == 1 ? parse_comparison(bounds[0].name) : std::nullopt;
  if (!op) throw Unsupported("has the row test " + to_json(test));
  if (op != le && op != gt) condition.least = bounds[0].value.integer();
  if (op != ge && op != lt) condition.most = bounds[0].value.integer();
  condition.outside = op == ne || op == lt || op == gt;
}

class CommandReader {
 public:
  CommandReader(const System& system, Command& command) : system_(system), command_(command) {}

  void read(const Value& written, int format) {
    const std::span<const Value> outcomes = written["outcomes"].items();
    for (std::size_t i = 0; i < outcomes.size(); ++i)
      read_subject(outcomes[i], command_.outcomes[i]);
    for (std::size_t i = 0; i < outcomes.size(); ++i)
      read_outcome(outcomes[i], command_.outcomes[i]);
    for (Index i = 0; i < outcomes.size(); ++i) note_part(i);
    choose_missing_row_answer();
    for (Index i = 0; i < outcomes.size(); ++i) {
      if (std::vector<Index>* stage = stage_of(command_.outcomes[i], format)) stage->push_back(i);
    }
    put_first(command_.before_input, Condition::Kind::existing_instance);
    put_first(command_.on_related, Condition::Kind::related_absent);
  }

 private:
  /// The names that the parts of an outcome see, with `entity` as the row at hand.
  [[nodiscard]] Visible seeing(Index entity) const {
    Visible visible{.input = command_.input};
    if (entity == none) entity = command_.subject.entity;
    if (entity != none) visible.row = system_.entities[entity].fields;
    return visible;
  }

  void read_subject(const Value& written, Outcome& outcome) {
    const Value& subject = written["subject"];
    if (subject.is_null()) return;
    read_row_effect(system_, subject, outcome.subject);
    read_transition(subject["transition"], outcome.subject);
    if (outcome.subject.effect == Effect::creates) return;
    outcome.instance = read_field_path(command_.input, subject["instance"]["field"]["name"]);
    if (!command_.subject) command_.subject = {outcome.subject.entity, outcome.instance};
  }

  void read_outcome(const Value& written, Outcome& outcome) {
    // clang-format off
    require_known_keys(written, {
        "name", "condition", "subject", "replays", "retains_result", "emits", "complete_refusal",
        "payload", "error", "error_payload", "refuses", "accepts_nothing", "returns", "compensates",
        "one_time_response", "test_strategy", "sets", "decided_by_caller", "affects", "instances",
        "before_row"});
    // clang-format on
    read_condition(written["condition"], outcome.condition);
    outcome.condition.before_row |= written["before_row"].boolean();
    outcome.returns = !written["returns"].is_null();
    outcome.one_time_response = !written["one_time_response"].is_null();
    if (const Value& replays = written["replays"]; !replays.is_null()) {
      outcome.replays = declared(command_.outcomes, replays["origin"], "outcome");
    }
    const Visible visible = seeing(outcome.subject.entity);
    if (const Value& instances = written["instances"]; !instances.is_null()) {
      require_known_keys(instances, {"entity", "effect", "transition", "filter"});
      SetEffect& effect = outcome.instances.emplace();
      read_row_effect(system_, instances, effect);
      read_transition(instances["transition"], effect);
      read_rows_changed(instances["filter"], written["sets"], {.input = command_.input}, effect);
    } else if (outcome.subject.entity != none) {
      outcome.subject.sets = read_assignments(system_, written["sets"], visible.row, visible);
    }
    for (const Value& entry : written["affects"].items()) {
      outcome.affects.push_back(read_affects(entry, visible));
    }
    read_messages(written, visible, outcome);
    if (outcome.subject.effect == Effect::creates) read_identity(written["subject"], outcome);
  }

  void read_rows_changed(const Value& filter, const Value& sets, const Visible& visible,
                         SetEffect& effect) const {
    const Visible rows = over_rows(system_.entities[effect.entity], visible);
    effect.filter = compile_guard(system_, filter, rows);
    effect.sets = read_assignments(system_, sets, rows.row, visible.row.empty() ? rows : visible);
  }

  [[nodiscard]] SetEffect read_affects(const Value& written, const Visible& visible) const {
    require_known_keys(written, {"entity", "filter", "sets", "moves", "deletes", "each"});
    SetEffect effect;
    effect.effect = written["deletes"].boolean() ? Effect::deletes : Effect::updates;
    effect.entity = declared(system_.entities, written["entity"], "entity");
    read_transition(written["moves"], effect);
    read_rows_changed(written["filter"], written["sets"], visible, effect);
    if (const Value& each = written["each"]; !each.is_null()) {
      effect.each = read_field_path(command_.input, each["in"]);
      effect.identity = parse_path(each["instance"].text()).value_or(Path());
    }
    return effect;
  }

  void read_messages(const Value& written, const Visible& visible, Outcome& outcome) const {
    for (const Value& name : written["emits"].items()) {
      Emission& event =
          outcome.emits.emplace_back(Emission{declared(system_.events, name, "event")});
      for (const Value& payload : written["payload"].items()) {
        if (payload["event"] != name) continue;
        event.payload = read_assignments(system_, payload["fields"],
                                         system_.events[event.message].fields, visible);
      }
    }
    if (written["error"].is_null()) return;
    const Index error = declared(system_.errors, written["error"], "error");
    outcome.error = {error, read_assignments(system_, written["error_payload"],
                                             system_.errors[error].fields, visible)};
  }

  /// A creation's identity is whatever its event publishes.
  void read_identity(const Value& subject, Outcome& outcome) {
    const Index event = declared(system_.events, subject["instance"]["event"], "event");
    const auto carrier = std::find_if(outcome.emits.begin(), outcome.emits.end(),
                                      [&](const Emission& one) { return one.message == event; });
    if (carrier == outcome.emits.end()) throw Unsupported("creates a row that no event names");
    outcome.carrier = static_cast<Index>(carrier - outcome.emits.begin());
    outcome.carrier_field =
        declared(system_.events[event].fields, subject["instance"]["field"]["name"], "field");
    for (const Assignment& source : carrier->payload) {
      if (source.field != outcome.carrier_field || source.kind != Assignment::Kind::input) continue;
      outcome.instance = source.path;
      if (!command_.creation) command_.creation = {outcome.subject.entity, source.path};
    }
  }

  void read_condition(const Value& written, Condition& condition) {
    require_known_keys(
        written, {"kind", "predicate", "cause", "state", "changes", "states", "field", "equals",
                  "input", "via", "entity", "test", "selection", "before_row"});
    const std::string& kind = condition.written_kind = written["kind"].text();
    const bool row_predicate = kind == "subject_predicate";
    condition.input = compile_guard(
        system_,
        written.find("input") != nullptr || row_predicate ? written["input"] : written["predicate"],
        {.input = command_.input});
    condition.cause = written["cause"].text();
    condition.before_row = written["before_row"].boolean();
    if (kind == "related" || kind == "related_set") return read_related(written, condition);
    if (row_predicate) return read_row_guard(written["predicate"], condition);
    if (kind == "subject_state") return read_one_of("state", written["state"], condition);
    if (kind == "state_change") return read_one_of("state", written["states"], condition);
    if (kind == "subject_field") {
      return read_one_of(written["field"].text(), written["equals"], condition);
    }
    const auto known =
        enumerator<Condition::Kind>(kind == "external_when" ? "external" : kind,
                                    {"otherwise", "when", "external", "wrong_state",
                                     "unknown_instance", "existing_instance", "input_absent"});
    if (!known) throw Unsupported("uses the condition `" + kind + "`, from a format after ess/23");
    condition.kind = *known;
  }

  void read_row_guard(const Value& predicate, Condition& condition) const {
    Visible visible = seeing(none);
    visible.bare = Root::row;
    condition.kind = Condition::Kind::subject;
    condition.row = compile_guard(system_, predicate, visible);
  }

  void read_one_of(const std::string& field, const Value& values, Condition& condition) const {
    const Value list = values.is(Value::Type::array) ? values : Value::array({values});
    read_row_guard(Value::object({{field, Value::object({{"any_of", list}})}}), condition);
    condition.row.literals.clear();
  }

  void read_related(const Value& written, Condition& condition) const {
    const Visible visible = seeing(none);
    const Value& test = written["test"];
    const auto over = [&](Index entity, const Value& predicate) {
      if (predicate.is_null()) throw Unsupported("has the row test " + to_json(test));
      return compile_guard(system_, predicate, over_rows(system_.entities[entity], visible));
    };
    if (condition.written_kind == "related") {
      condition.reference = read_reference(system_, written, visible);
      condition.kind =
          test == "absent" ? Condition::Kind::related_absent : Condition::Kind::related;
      if (test != "absent")
        condition.row = over(condition.reference.entity, test["holds"]["predicate"]);
      return;
    }
    condition.selection = read_selection(system_, written["selection"], visible);
    if (test.find("forall") == nullptr) return read_count(test, condition);
    condition.kind = Condition::Kind::selection_all;
    condition.row = over(condition.selection.entity, test["forall"]);
  }

  void note_part(Index i) {
    using enum Condition::Kind;
    const Condition& condition = command_.outcomes[i].condition;
    const auto reads_subject = [](const Guard& guard) {
      return std::any_of(guard.reads.begin(), guard.reads.end(),
                         [](const Guard::Read& read) { return read.root == Root::subject; });
    };
    if (condition.kind == subject || condition.reference.stored || reads_subject(condition.row) ||
        reads_subject(condition.selection.filter)) {
      if (!command_.subject) throw Unsupported("guards on a row that no outcome addresses");
      command_.reads_subject = true;
    }
    Index* part = condition.kind == otherwise           ? &command_.otherwise
                  : condition.kind == wrong_state       ? &command_.wrong_state
                  : condition.kind == unknown_instance  ? &command_.unknown_instance
                  : condition.kind == existing_instance ? &command_.existing_instance
                  : condition.kind == input_absent      ? &command_.input_absent
                                                        : nullptr;
    if (part != nullptr && *part == none) *part = i;
  }

  /// An external refusal whose error carries the addressed identity says "not found".
  [[nodiscard]] bool says_not_found(const Outcome& outcome) const {
    if (outcome.condition.kind != Condition::Kind::external || !outcome.error ||
        outcome.subject.entity != none || outcome.replays != none || !command_.subject) {
      return false;
    }
    const Index identity = system_.entities[command_.subject.entity].fields[identity_field].type;
    const std::vector<Field>& fields = system_.errors[outcome.error->message].fields;
    return std::any_of(fields.begin(), fields.end(),
                       [&](const Field& field) { return field.type == identity; });
  }

  void choose_missing_row_answer() {
    std::vector<Index> not_found;
    for (Index i = 0; i < command_.outcomes.size(); ++i) {
      if (says_not_found(command_.outcomes[i])) not_found.push_back(i);
    }
    command_.missing_row = command_.unknown_instance != none ? command_.unknown_instance
                           : not_found.size() == 1           ? not_found[0]
                                                             : command_.wrong_state;
  }

  /// Whether all that the command reads of other rows is through one field of its input.
  [[nodiscard]] bool has_one_input_reference(const Reference& reference) const {
    return std::all_of(command_.outcomes.begin(), command_.outcomes.end(), [&](const Outcome& one) {
      const Reference& other = one.condition.reference;
      return one.condition.selection.entity == none &&
             (other.entity == none || (!other.stored && other.path.field == reference.path.field));
    });
  }

  std::vector<Index>* stage_of(const Outcome& outcome, int format) {
    const Condition& condition = outcome.condition;
    const bool early_references =
        format < 27 && std::any_of(
                           command_.outcomes.begin(), command_.outcomes.end(),
                           [](const Outcome& one) {
                             return one.condition.kind >= Condition::Kind::related_absent;
                           });
    switch (condition.kind) {
      case Condition::Kind::when: {
        const GuardNode* root = condition.input.root.get();
        const bool always =
            root == nullptr || (root->kind == Predicate::Kind::constant && root->value);
        const bool refuses = outcome.error && outcome.subject.entity == none && !always;
        return refuses ? &command_.on_input : &command_.accepting;
      }
      case Condition::Kind::external:
        return condition.before_row ? &command_.on_input : &command_.accepting;
      case Condition::Kind::existing_instance:
        return early_references ? &command_.before_input : nullptr;
      case Condition::Kind::subject:
        return &command_.on_subject;
      case Condition::Kind::related_absent:
        return early_references && !condition.reference.stored ? &command_.before_input
                                                               : &command_.on_related;
      case Condition::Kind::related:
        if (early_references && has_one_input_reference(condition.reference) &&
            (format < 22 || command_.wrong_state == none)) {
          return &command_.accepting;
        }
        [[fallthrough]];
      case Condition::Kind::selection_count:
      case Condition::Kind::selection_all:
        return outcome.error ? &command_.on_related : &command_.accepting;
      default:
        return nullptr;
    }
  }

  void put_first(std::vector<Index>& stage, Condition::Kind kind) const {
    std::stable_partition(stage.begin(), stage.end(),
                          [&](Index i) { return command_.outcomes[i].condition.kind == kind; });
  }

  const System& system_;
  Command& command_;
};

}  // namespace

void read_command(const System& system, const Value& written, int format, Command& command) {
  require_known_keys(
      written, {"name", "domain", "input", "examples", "fixture_inputs", "response", "outcomes"});
  CommandReader(system, command).read(written, format);
}

}  // namespace plumbline::ess
