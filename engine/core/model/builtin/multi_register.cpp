// Registers that `txn` reads and writes together. A transaction is a list of steps [:read k v] and
// [:write k v], applied in order and at one moment.

#include <map>

#include <boost/pending/disjoint_sets.hpp>
#include <boost/unordered/unordered_flat_map.hpp>

#include "interning/shared_maps.hpp"
#include "model/builtin/builtin_machine.hpp"
#include "value/spelling.hpp"

namespace plumbline::builtin {
namespace {

using interning::SharedMaps;

struct TxnStep {
  bool writes;
  std::uint32_t cell;  ///< the register, numbered across the history
  ValueId value;
  bool operator==(const TxnStep&) const = default;
};

class MultiRegisterModel final : public BuiltinModel {
 public:
  MultiRegisterModel(const Definition& definition, const History& history, const Value& initial)
      : BuiltinModel(definition, history, initial) {
    for (CallId call = 0; call < history.size(); ++call) {
      if (history.status[call] != Status::failed) check_transaction(call);
    }
    std::map<std::string, const Value*> given;
    for (const Member& member : initial.members()) {
      given[member.name] = &member.value;
      if (is_decimal(member.name)) given.emplace(usual_decimal(member.name), &member.value);
    }
    for (Cell& cell : cells_) {
      const auto found = given.find(cell.name);
      if (found != given.end()) cell.first_value = adopt(*found->second);
    }
    split_into_groups();
  }

  [[nodiscard]] std::unique_ptr<Machine> machine() const override;

  [[nodiscard]] std::optional<bool> produces(CallId source, CallId observer) const override {
    const std::vector<TxnStep> made = steps(request(source));
    const std::vector<TxnStep> saw = steps(request(observer));
    return std::any_of(saw.begin(), saw.end(), [&](TxnStep read) {
      return !read.writes &&
             std::count(made.begin(), made.end(), TxnStep{true, read.cell, read.value}) > 0;
    });
  }

  [[nodiscard]] std::optional<Value> state_seen_by(CallId call) const override {
    Value state = initial_state();
    for (const TxnStep step : steps(request(call))) {
      if (step.writes) break;
      state.put(cells_[step.cell].name, value(step.value));
    }
    return state == initial_state() ? std::nullopt : std::optional(state);
  }

  /// Without an answer, only the writes are known.
  [[nodiscard]] std::vector<TxnStep> steps(Request request) const {
    const bool answered = request.output != absent && request.output != null_id;
    std::vector<TxnStep> all;
    for (const ValueId item : pool().items(answered ? request.output : request.input)) {
      const auto step = step_of(item);
      if (step && (answered || step->writes)) all.push_back(*step);
    }
    return all;
  }

  struct Cell {
    ValueId key;
    std::string name;
    ValueId first_value = null_id;
    std::uint32_t group = 0;
  };
  [[nodiscard]] const Cell& cell(std::uint32_t number) const { return cells_[number]; }

 private:
  /// A keyword is the same key as the string of its name.
  [[nodiscard]] std::pair<bool, std::string> identity(ValueId key) const {
    const Value::Type type = pool().type(key);
    if (type != Value::Type::keyword && type != Value::Type::string) return {false, words(key)};
    return {true, std::string(pool().text(key))};
  }

  /// Nothing for an item that is no step, or whose key only failed calls have.
  [[nodiscard]] std::optional<TxnStep> step_of(ValueId item) const {
    const auto parts = pool().items(item);
    if (pool().type(item) != Value::Type::array || parts.size() != 3) return std::nullopt;
    const std::string_view function = pool().text(parts[0]);
    const bool writes = function == "write" || function == "w";
    const auto cell = cell_of_key_.find(parts[1]);
    if (cell == cell_of_key_.end() || (!writes && function != "read" && function != "r")) {
      return std::nullopt;
    }
    return TxnStep{writes, cell->second, parts[2]};
  }

  void learn_key(ValueId key) {
    if (cell_of_key_.contains(key)) return;
    const auto [named, is_new] = cell_of_name_.try_emplace(identity(key), cells_.size());
    if (is_new) cells_.push_back({key, named->first.second});
    cell_of_key_[key] = named->second;
  }

  void check_transaction(CallId call) {
    const Request asked = request(call);
    for (const ValueId list : {asked.input, asked.output}) {
      for (const ValueId item : pool().items(list)) {
        if (pool().items(item).size() == 3) learn_key(pool().items(item)[1]);
        if (!step_of(item)) refuse(call, item, "steps [read key value] and [write key value]");
      }
    }
    if (asked.output == absent) return;
    const std::vector<TxnStep> invoked = steps({asked.verb, asked.input, absent});
    std::vector<TxnStep> completed = steps(asked);
    const bool lacks_reads = completed.size() < pool().items(asked.input).size();
    std::erase_if(completed, [](TxnStep step) { return !step.writes; });
    if (lacks_reads || completed != invoked) {
      refuse(call, asked.output, "a completion that repeats its steps, with what it read");
    }
  }

  void split_into_groups() {
    boost::disjoint_sets_with_storage<> groups(cells_.size());
    std::vector<std::optional<std::uint32_t>> first_cell(history().size());
    for (CallId call = 0; call < history().size(); ++call) {
      if (history().status[call] == Status::failed) continue;
      for (const TxnStep step : steps(request(call))) {
        if (!first_cell[call]) first_cell[call] = step.cell;
        groups.union_set(*first_cell[call], step.cell);
      }
    }
    for (std::uint32_t c = 0; c < cells_.size(); ++c) cells_[c].group = groups.find_set(c);
    Column<ValueId> parts(history().size());
    for (CallId call = 0; call < history().size(); ++call) {
      const ValueId no_cell = history().status[call] == Status::ok ? absent : left_out;
      parts[call] = first_cell[call] ? cells_[cells_[*first_cell[call]].group].key : no_cell;
    }
    split_by(std::move(parts));
  }

  [[nodiscard]] std::string part_words(ValueId part) const override {
    if (part == absent) return {};
    constexpr std::size_t most_named = 4;
    const std::uint32_t group = cell_of_key_.at(part);
    std::string names;
    std::size_t count = 0;
    for (const Cell& cell : cells_) {
      if (cell.group == group && ++count <= most_named) names += (count > 1 ? "," : "") + cell.name;
    }
    return count <= most_named ? names
                               : names + " and " + std::to_string(count - most_named) + " more";
  }

  std::vector<Cell> cells_;
  boost::unordered_flat_map<ValueId, std::uint32_t> cell_of_key_;
  std::map<std::pair<bool, std::string>, std::uint32_t> cell_of_name_;
};

/// A state maps each register that the loaded calls touch to its value.
class MultiRegisterMachine final : public BuiltinMachine {
 public:
  explicit MultiRegisterMachine(const MultiRegisterModel& model)
      : BuiltinMachine(model), registers_(&model) {}

  void start(Successors& out) override { out.push_back({first_}); }

  std::string describe(StateId state) override {
    std::vector<Value> items;
    for (const auto [cell, value] : maps_.items(state)) {
      items.push_back(registers_->value(registers_->cell(cell).key));
      items.push_back(registers_->value(value));
    }
    return to_edn(Value::map(std::move(items)));
  }

  /// Nothing if two keys, such as 1 and "1", have one name and different values.
  std::optional<Value> to_value(StateId state) override {
    std::map<std::string, Value> named;
    for (const auto [cell, id] : maps_.items(state)) {
      const Value value = registers_->value(id);
      if (named.emplace(registers_->cell(cell).name, value).first->second != value)
        return std::nullopt;
    }
    for (const Member& untouched : registers_->initial_state().members()) {
      named.emplace(untouched.name, untouched.value);
    }
    std::vector<Member> members;
    members.reserve(named.size());
    for (const auto& [name, value] : named) members.push_back({name, value});
    return Value::object(std::move(members));
  }

  std::string objection(StateId state, KindId kind) override {
    const Action txn = action(kind);
    if (txn.verb != Verb::transact) return txn.first == no_state ? "" : "contradicts itself";
    for (const auto [cell, value] : maps_.items(txn.first)) {
      if (maps_.get(state, cell) == value) continue;
      return "needs " + registers_->cell(cell).name + " to be " + registers_->words(value);
    }
    return {};
  }

 private:
  using Map = SharedMaps::Map;
  static constexpr Action contradiction{Verb::read};
  /// Stands for every value that no call reads from its register.
  static constexpr ValueId unread = left_out;

  void prepare(const Load& load) override {
    maps_.clear();
    read_.clear();
    merged_ = load.merged;
    Interner touched;
    for (const Request& request : load.requests) {
      for (const TxnStep step : registers_->steps(request)) {
        touched.number({step.cell});
        if (!step.writes) read_.number({step.cell, step.value});
      }
    }
    cells_ = touched.size();
    std::vector<SharedMaps::Item> items;
    items.reserve(cells_);
    for (std::uint32_t t = 0; t < cells_; ++t) {
      items.push_back(holding(touched[t].first, registers_->cell(touched[t].first).first_value));
    }
    first_ = maps_.of(std::move(items));
  }

  [[nodiscard]] SharedMaps::Item holding(std::uint32_t cell, ValueId value) const {
    return {cell, merged_ && !read_.contains({cell, value}) ? unread : value};
  }

  /// A transaction is what it needs to find, and what it leaves.
  Action action_of(Request request) override {
    Map needs = SharedMaps::empty;
    Map writes = SharedMaps::empty;
    for (const TxnStep step : registers_->steps(request)) {
      if (step.writes) {
        writes = maps_.with(writes, holding(step.cell, step.value));
        continue;
      }
      ValueId known = maps_.get(writes, step.cell);
      if (known == absent) known = maps_.get(needs, step.cell);
      if (known == absent) {
        needs = maps_.with(needs, {step.cell, step.value});
      } else if (known != step.value) {
        return contradiction;
      }
    }
    return {Verb::transact, needs, writes};
  }

  Kind facts_of(Action txn) override {
    if (txn.verb != Verb::transact) return {.read_only = true};
    const auto is_whole = [&](Map map) { return maps_.items(map).size() == cells_; };
    if (is_whole(txn.first)) return Kind::changing(txn.first, written(txn.first, txn.second));
    if (txn.first == SharedMaps::empty && is_whole(txn.second)) return Kind::writing(txn.second);
    return {.read_only = maps_.includes(txn.first, txn.second),
            .always_legal = txn.first == SharedMaps::empty};
  }

  Map written(Map state, Map writes) {
    for (const auto item : maps_.items(writes)) state = maps_.with(state, item);
    return state;
  }

  void apply(StateId state, Action txn, Successors& out) override {
    if (txn.verb == Verb::transact && maps_.includes(state, txn.first)) {
      out.push_back({written(state, txn.second)});
    }
  }

  [[nodiscard]] std::size_t state_bytes() const override { return maps_.bytes() + read_.bytes(); }

  const MultiRegisterModel* registers_;
  SharedMaps maps_;
  Interner read_;
  std::uint32_t cells_ = 0;
  StateId first_ = SharedMaps::empty;
  bool merged_ = false;
};

std::unique_ptr<Machine> MultiRegisterModel::machine() const {
  return std::make_unique<MultiRegisterMachine>(*this);
}

constexpr Operation multi_register_operations[] = {
    {"txn", Verb::transact, Shape::collection, Shape::collection},
};

}  // namespace

constinit const Definition multi_register_definition{
    .name = "multi-register",
    .operations = multi_register_operations,
    .usual_initial = [] { return Value::object(); },
    .is_state = [](const Value& state) { return state.is(Value::Type::object); },
    .state_form = R"(an object, such as {"x": 0})",
    .bind = bind_as<MultiRegisterModel>,
};

}  // namespace plumbline::builtin
