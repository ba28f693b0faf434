// A set. `add` and `remove` may report whether they changed it, `contains` tests one element, and
// `read` returns them all.

#include "history/late_arguments.hpp"
#include "interning/shared_maps.hpp"
#include "model/builtin/builtin_machine.hpp"
#include "model/builtin/timeline_builder.hpp"

namespace plumbline::builtin {
namespace {

using interning::SharedMaps;

/// Whether an element is in the set.
enum class Presence : std::uint8_t { either, out, in };

class SetModel final : public BuiltinModel {
 public:
  SetModel(const Definition& definition, const History& history, const Value& initial)
      : BuiltinModel(definition, history, initial) {
    add_start(initial);
    Column<ValueId> elements(history.size());
    bool reads_whole = false;
    for (CallId call = 0; call < history.size(); ++call) {
      const CallValues asked = request(call);
      if (!reported(asked) && asked.output != absent && asked.verb != Verb::read &&
          (asked.verb == Verb::contains ||
           (asked.output != asked.input && !is_acknowledgement(pool(), asked.output)))) {
        refuse(call, asked.output, "the result true or false, or [element result]");
      }
      reads_whole |= asked.verb == Verb::read && asked.output != absent;
      elements[call] = asked.verb == Verb::read ? left_out : asked.input;
    }
    // Under a clock skew, a client's own order ties its calls on different elements together.
    const bool skewed = history.clock && history.clock->skew > 0;
    if (!reads_whole && !skewed) split_by(std::move(elements));
  }

  [[nodiscard]] std::unique_ptr<Machine> machine() const override;

  [[nodiscard]] std::optional<MonitorVerdict> monitor(std::span<const Entry> entries, bool witness,
                                                      Watch& watch) const override {
    if (entries.empty()) return std::nullopt;
    auto verdict = monitor_one_element(entries, witness, watch);
    return verdict ? verdict : monitor_growth(entries, witness, watch);
  }

  [[nodiscard]] std::optional<bool> produces(CallId source, CallId observer) const override {
    const CallValues made = request(source);
    const CallValues saw = request(observer);
    if (made.verb != Verb::add && made.verb != Verb::remove) return false;
    if (saw.verb != Verb::read) return saw.input == made.input && found(saw) == left(made);
    const auto items = pool().items(saw.output);
    const bool shown = std::find(items.begin(), items.end(), made.input) != items.end();
    return saw.output != absent && shown == (made.verb == Verb::add);
  }

  [[nodiscard]] std::optional<Value> state_seen_by(CallId call) const override {
    const CallValues saw = request(call);
    if (saw.verb != Verb::read || saw.output == absent) return std::nullopt;
    return list_of(elements_read(saw));
  }

  /// What a call on one element found, and what it left.
  [[nodiscard]] Presence found(CallValues request) const {
    const auto result = reported(request);
    if (!result) return Presence::either;
    return *result == (request.verb == Verb::add) ? Presence::out : Presence::in;
  }
  [[nodiscard]] Presence left(CallValues request) const {
    if (request.verb == Verb::contains) return found(request);
    return request.verb == Verb::add ? Presence::in : Presence::out;
  }

  [[nodiscard]] std::vector<ValueId> elements_read(CallValues read) const {
    return distinct(pool().items(read.output));
  }
  [[nodiscard]] const std::vector<ValueId>& first_elements(std::span<const Entry> entries) const {
    return first_elements_[start_of(entries)];
  }
  /// A machine that is loaded with calls on one element sees only that.
  [[nodiscard]] bool overwrites_all() const override { return false; }
  [[nodiscard]] Value list_of(const std::vector<ValueId>& elements) const {
    Value list = Value::array();
    for (const ValueId element : elements) list.push(value(element));
    return list;
  }

 private:
  void add_start(const Value& state) override {
    std::vector<ValueId> elements;
    for (const Value& element : state.items()) elements.push_back(adopt(element));
    first_elements_.push_back(distinct(elements));
  }

  static std::vector<ValueId> distinct(std::span<const ValueId> items) {
    std::vector<ValueId> elements(items.begin(), items.end());
    std::sort(elements.begin(), elements.end());
    elements.erase(std::unique(elements.begin(), elements.end()), elements.end());
    return elements;
  }

  /// An update that repeats its element reports nothing, even if that element is a boolean.
  [[nodiscard]] std::optional<bool> reported(CallValues request) const {
    ValueId result = request.output;
    if (request.verb != Verb::contains && result == request.input) return std::nullopt;
    if (result != true_id && result != false_id) {
      const auto pair = pool().items(result);
      if (pair.size() == 2 && pair[0] == request.input) result = pair[1];
    }
    if (result != true_id && result != false_id) return std::nullopt;
    return result == true_id;
  }

  [[nodiscard]] monitors::Answer monitor_one_element(std::span<const Entry> entries, bool witness,
                                                     Watch& watch) const {
    const ValueId element = request(entries[0]).input;
    TimelineBuilder dense(history(), entries.size() + 1, watch);
    if (element == absent || dense.too_large()) return std::nullopt;
    if (std::ranges::binary_search(first_elements(entries), element)) dense.begin_with();
    for (const Entry entry : entries) {
      const CallValues asked = request(entry);
      const Presence before = found(asked);
      const Presence after = left(asked);
      if (asked.input != element) return std::nullopt;
      if (before == Presence::either && entry.role != Role::open) return std::nullopt;
      if (before != after) {
        dense.add(entry, after == Presence::in ? Act::put : Act::take);
      } else if (before != Presence::either) {
        dense.add(entry, after == Presence::in ? Act::see : Act::see_nothing);
      }
    }
    return dense.decide(monitors::check_membership, witness);
  }

  [[nodiscard]] monitors::Answer monitor_growth(std::span<const Entry> entries, bool witness,
                                                Watch& watch) const {
    const bool only_grows = std::all_of(entries.begin(), entries.end(), [&](Entry entry) {
      const CallValues asked = request(entry);
      return asked.verb == Verb::read || (asked.verb == Verb::add && found(asked) != Presence::in);
    });
    if (!only_grows) return std::nullopt;
    TimelineBuilder dense(history(), entries.size() + first_elements(entries).size(), watch);
    Interner numbers;
    std::vector<Column<std::uint32_t>> reads;
    for (const ValueId element : first_elements(entries))
      dense.begin_with(numbers.number({element}));
    for (const Entry entry : entries) {
      if (dense.too_large() || dense.repeats()) return std::nullopt;
      const CallValues asked = request(entry);
      if (asked.verb == Verb::add) {
        dense.add(entry, Act::put, numbers.number({asked.input}));
      } else if (asked.output != absent) {
        watch.require_time();
        dense.add(entry, Act::see, static_cast<std::uint32_t>(reads.size()));
        Column<std::uint32_t>& read = reads.emplace_back();
        for (const ValueId element : elements_read(asked))
          read.push_back(numbers.number({element}));
      }
    }
    dense.bound_values(numbers.size());
    return dense.decide(
        [&](const monitors::DenseHistory& calls, bool wanted, Watch& clock) {
          return monitors::check_growing_set(calls, reads, wanted, clock);
        },
        witness);
  }

  std::vector<std::vector<ValueId>> first_elements_;  ///< by start_of(); each ascending
};

class SetMachine final : public BuiltinMachine {
 public:
  explicit SetMachine(const SetModel& model) : BuiltinMachine(model), set_(&model) {}

  void start(Successors& out) override { out.push_back({first_}); }

  /// A set that nothing is removed from must lie within what a later read returns.
  bool may_explain(StateId state, KindId kind) override {
    return maps_.includes(kinds()[kind].needs, state);
  }

  std::string describe(StateId state) override {
    const Value list = *to_value(state);
    return to_edn(Value::set({list.items().begin(), list.items().end()}));
  }
  std::optional<Value> to_value(StateId state) override {
    std::vector<ValueId> elements;
    for (const auto item : maps_.items(state)) elements.push_back(item.key);
    for (const ValueId element : *first_elements_) {
      if (only_element_ != absent && element != only_element_) elements.push_back(element);
    }
    return set_->list_of(elements);
  }

  std::string objection(StateId state, KindId kind) override {
    const Action does = action(kind);
    const auto needs = [&](ValueId element) {
      const bool present = maps_.get(state, element) != 0;
      return "needs " + set_->words(element) + (present ? " to be absent" : " to be present");
    };
    if (does.verb != Verb::read) return needs(does.first);
    for (const auto& [one, other] : {std::pair(state, does.first), std::pair(does.first, state)}) {
      for (const auto item : maps_.items(one)) {
        if (maps_.get(other, item.key) == 0) return needs(item.key);
      }
    }
    return {};
  }

 private:
  StateId set_of(const std::vector<ValueId>& elements) {
    std::vector<SharedMaps::Item> items;
    items.reserve(elements.size());
    for (const ValueId element : elements) items.push_back({element, 1});
    return maps_.of(std::move(items));
  }
  StateId with(StateId state, ValueId element, Presence presence) {
    return maps_.with(state, {element, presence == Presence::in ? 1U : 0U});
  }

  /// When all calls concern one element, a state holds that element alone.
  void prepare(const Load& load) override {
    maps_.clear();
    shrinks_ = false;
    only_element_ = load.requests.empty() ? absent : load.requests[0].input;
    for (const CallValues& request : load.requests) {
      shrinks_ |= request.verb == Verb::remove;
      if (request.input != only_element_) only_element_ = absent;
    }
    first_elements_ = &set_->first_elements(load.entries);
    first_ = only_element_ == absent ? set_of(*first_elements_)
             : std::ranges::binary_search(*first_elements_, only_element_) ? set_of({only_element_})
                                                                           : SharedMaps::empty;
  }

  /// A call on one element is {what it leaves, the element, what it needs}.
  Action action_of(CallValues request) override {
    if (request.verb == Verb::read) {
      if (request.output == absent) return idle_action;
      return {Verb::read, set_of(set_->elements_read(request))};
    }
    const Presence after = set_->left(request);
    if (after == Presence::either) return idle_action;
    return {after == Presence::in ? Verb::add : Verb::remove, request.input,
            static_cast<std::uint32_t>(set_->found(request))};
  }
  static Presence needed_by(Action action) { return static_cast<Presence>(action.second); }
  static Presence left_by(Action action) {
    return action.verb == Verb::add ? Presence::in : Presence::out;
  }

  Kind facts_of(Action action) override {
    if (action.verb == Verb::read) {
      Kind facts = Kind::reading(action.first);
      facts.selective = !shrinks_;
      return facts;
    }
    if (only_element_ == absent) {
      return {.read_only = needed_by(action) == left_by(action),
              .always_legal = needed_by(action) == Presence::either};
    }
    const StateId after = with(SharedMaps::empty, only_element_, left_by(action));
    if (needed_by(action) == Presence::either) return Kind::writing(after);
    return Kind::changing(with(SharedMaps::empty, only_element_, needed_by(action)), after);
  }

  void apply(StateId state, Action action, Successors& out) override {
    const Presence now = maps_.get(state, action.first) != 0 ? Presence::in : Presence::out;
    if (needed_by(action) != Presence::either && needed_by(action) != now) return;
    out.push_back({now == left_by(action) ? state : with(state, action.first, left_by(action))});
  }

  [[nodiscard]] std::size_t state_bytes() const override { return maps_.bytes(); }

  const SetModel* set_;
  const std::vector<ValueId>* first_elements_ = nullptr;
  SharedMaps maps_;
  StateId first_ = SharedMaps::empty;
  ValueId only_element_ = absent;
  bool shrinks_ = false;
};

std::unique_ptr<Machine> SetModel::machine() const { return std::make_unique<SetMachine>(*this); }

constexpr Operation set_operations[] = {
    {"add", Verb::add, ValueShape::any, ValueShape::any, reports_change},
    {"remove", Verb::remove, ValueShape::any, ValueShape::any, reports_change},
    {"contains", Verb::contains, ValueShape::any, ValueShape::any},
    {"read", Verb::read, ValueShape::ignored, ValueShape::collection, sees_key_missing},
};

}  // namespace

constinit const Definition set_definition{
    .name = "set",
    .operations = set_operations,
    .usual_initial = [] { return Value::array(); },
    .is_state =
        [](const Value& state) {
          return state.is(Value::Type::array) || state.is(Value::Type::set);
        },
    .state_form = "a list of elements, such as [1, 2]",
    .bind = bind_as<SetModel>,
};

}  // namespace plumbline::builtin
