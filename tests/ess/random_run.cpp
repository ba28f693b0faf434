#include <algorithm>
#include <optional>
#include <random>

#include <fmt/format.h>

#include "recording.hpp"

namespace plumbline::testing {
namespace {

using namespace ess;

std::string name_of(const Value& identity) {
  return identity.is(Value::Type::string) ? identity.text() : to_json(identity);
}

class Simulation {
 public:
  Simulation(const System& system, const RunShape& shape, unsigned seed)
      : system_(system), shape_(shape), random_(seed), store_(system) {
    for (const Command& command : system.commands) {
      for (const Outcome& outcome : command.outcomes) {
        for (const Guard* guard : {&outcome.condition.input, &outcome.condition.row}) {
          for (const Value& literal : guard->literals) numbers_.push_back(literal.integer());
        }
      }
    }
  }

  std::vector<Operation> run() && {
    std::vector<std::optional<Flight>> flights(shape_.clients);
    for (int in_flight = 0; std::ssize(operations_) < shape_.calls || in_flight > 0;) {
      const int client = below(shape_.clients);
      std::optional<Flight>& flight = flights[client];
      if (!flight && std::ssize(operations_) < shape_.calls) {
        flight = invoke(client);
        ++in_flight;
      } else if (flight && !flight->applied) {
        apply(*flight);
      } else if (flight) {
        operations_[flight->operation].returned = ++clock_;
        flight.reset();
        --in_flight;
      }
      if (!triggers_.empty() && chance(0.3)) fire();
    }
    return std::move(operations_);
  }

 private:
  struct Flight {
    std::size_t operation = 0;
    const Command* command = nullptr;
    const View* view = nullptr;
    std::vector<Value> input;
    std::size_t request = 0;  ///< the operation that it retries, or its own
    bool applied = false;
  };

  int below(std::size_t count) { return static_cast<int>(random_() % count); }
  bool chance(double share) { return std::bernoulli_distribution(share)(random_); }

  Value fresh_identity(Index type) {
    ++identities_;
    if (system_.underlying(type).kind == Type::Kind::integer) return identities_;
    return fmt::format("00000000-0000-4000-8000-{:012}", identities_);
  }

  Value draw(Index of) {
    using enum Type::Kind;
    const Type& type = system_.types[of];
    for (Index entity = 0; entity < system_.entities.size(); ++entity) {
      const auto rows = store_.rows(entity);
      if (system_.entities[entity].fields[identity_field].type == of && type.kind != integer &&
          !rows.empty() && chance(0.8)) {
        return rows[below(rows.size())][identity_field];
      }
    }
    switch (type.kind) {
      case string:
        return std::vector<Value>{"", "a", "bb", "a rather long text",
                                  "another long text"}[below(5)];
      case uuid:
        return fresh_identity(of);
      case boolean:
        return chance(0.5);
      case integer:
        return numbers_[below(numbers_.size())] + below(3) - 1;
      case decimal:
      case binary64:
        return Value::number(fmt::format("{}.5", below(12)));
      case timestamp:
        return format_instant(below(1200));
      case optional:
        return chance(0.4) ? Value() : draw(type.of);
      case newtype:
        return draw(type.of);
      case list:
        return chance(0.5) ? Value::array() : Value::array({draw(type.of)});
      case map:
        return Value::object();
      case structure:
        return to_object(type.fields, draw(type.fields));
      case enumeration:
        return type.variants[below(type.variants.size())];
      case choice:
        return Value::object(
            {{type.tag, type.fields[0].name}, {type.content, draw(type.fields[0].type)}});
      default:
        return type.kind == duration ? "PT1S" : "AAAA";
    }
  }

  std::vector<Value> draw(const std::vector<Field>& fields) {
    std::vector<Value> values;
    for (const Field& field : fields) {
      std::optional<Value> value;
      while (!value) value = conform(system_, field.type, draw(field.type));
      values.push_back(*value);
    }
    return values;
  }

  Flight invoke(int client) {
    Flight flight{.operation = operations_.size(), .request = operations_.size()};
    Operation& operation =
        operations_.emplace_back(Operation{.invoked = ++clock_, .client = client});
    const auto earlier = std::find_if(retriable_.begin(), retriable_.end(), [&](const Flight& one) {
      return operations_[one.operation].client == client;
    });
    if (shape_.reads && !system_.views.empty() && chance(0.2)) {
      flight.view = &system_.views[below(system_.views.size())];
      operation.command = flight.view->name;
      return flight;
    }
    if (earlier != retriable_.end() && chance(0.5)) {
      flight = {flight.operation, earlier->command, nullptr, earlier->input, earlier->operation};
      operation.more.put("retry_of", earlier->operation);
      retriable_.erase(earlier);
    } else {
      flight.command = &system_.commands[below(system_.commands.size())];
      flight.input = draw(flight.command->input);
      const auto& outcomes = flight.command->outcomes;
      if (std::any_of(outcomes.begin(), outcomes.end(),
                      [](const Outcome& one) { return one.replays != none; })) {
        retriable_.push_back(flight);
      }
    }
    operation.command = flight.command->name;
    if (const Address& subject = flight.command->subject)
      operation.subject = name_of(flight.input[subject.input.field]);
    if (shape_.inputs) operation.more.put("input", to_object(flight.command->input, flight.input));
    return flight;
  }

  /// One of the steps that the command can take; nothing if the specification declares none.
  std::optional<Step> take(const Command& command, const std::vector<Value>& input,
                           const Value* now, bool replay) {
    Value identity;
    for (const Outcome& outcome : command.outcomes) {
      if (outcome.subject.effect != Effect::creates) continue;
      identity =
          fresh_identity(system_.entities[outcome.subject.entity].fields[identity_field].type);
    }
    std::vector<Step> steps = execute(
        system_, store_, {.command = &command, .input = input, .now = now, .identity = &identity});
    std::erase_if(steps, [&](const Step& step) {
      return step.outcome == none || step.status != Step::Status::done ||
             (command.outcomes[step.outcome].replays != none) != replay;
    });
    if (steps.empty()) return std::nullopt;
    Step step = chance(0.7) ? steps.back() : steps[below(steps.size())];
    store_.commit(step.changes);
    for (const Emitted& event : step.events) {
      for (const Binding& binding : system_.bindings) {
        if (binding.event == event.message) triggers_.emplace_back(&binding, event);
      }
    }
    return step;
  }

  void fire() {
    const auto [binding, event] = triggers_.front();
    triggers_.erase(triggers_.begin());
    std::vector<Value> input(system_.commands[binding->command].input.size());
    for (const Assignment& mapped : binding->mapping) {
      input[mapped.field] =
          mapped.kind == Assignment::Kind::input ? event.fields[mapped.path.field] : mapped.literal;
    }
    take(system_.commands[binding->command], input, nullptr, false);
  }

  void read(const View& view, Operation& operation) {
    operation.outcome = "read";
    const Index column =
        index_of(view.columns, system_.entities[view.entity].fields[identity_field].name);
    if (column == none || !view.params.empty()) return;
    Value rows = Value::array();
    for (const std::vector<Value>& row : query(system_, store_, view).rows)
      rows.push(name_of(row[column]));
    operation.more.put("rows", rows);
  }

  void apply(Flight& flight) {
    flight.applied = true;
    Operation& operation = operations_[flight.operation];
    if (flight.view != nullptr) return read(*flight.view, operation);
    const bool lost = chance(shape_.lost);
    if (lost && chance(0.3)) return;
    const Command& command = *flight.command;
    const Value now = format_instant(600 + clock_);
    const bool timed =
        std::any_of(command.outcomes.begin(), command.outcomes.end(), [](const Outcome& one) {
          return !one.condition.input.now_offsets.empty() || !one.condition.row.now_offsets.empty();
        });
    if (timed) operation.more.put("decision_time", now);
    const bool replay = std::count(answered_.begin(), answered_.end(), flight.request) > 0;
    const std::optional<Step> step = take(command, flight.input, &now, replay);
    if (!step) return;
    answered_.push_back(flight.request);
    if (lost) return;
    const Outcome& outcome = command.outcomes[step->outcome];
    operation.outcome = outcome.name;
    if (outcome.subject.effect == Effect::creates)
      operation.subject = name_of(step->changes[0].after[identity_field]);
  }

  const System& system_;
  RunShape shape_;
  std::mt19937 random_;
  Store store_;
  std::vector<std::int64_t> numbers_{0, 2};
  std::vector<Operation> operations_;
  std::vector<Flight> retriable_;
  std::vector<std::size_t> answered_;
  std::vector<std::pair<const Binding*, Emitted>> triggers_;
  Instant clock_ = 0;
  int identities_ = 0;
};

}  // namespace

std::vector<Operation> random_run(const ess::Specification& specification, const RunShape& shape,
                                  unsigned seed) {
  return Simulation(specification.system(), shape, seed).run();
}

}  // namespace plumbline::testing
