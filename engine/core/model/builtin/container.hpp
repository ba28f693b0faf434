#pragma once

// The model and the machine that the queues, the stack and the priority queue share.

#include <limits>
#include <vector>

#include "model/builtin/builtin_machine.hpp"
#include "model/builtin/timeline_builder.hpp"

namespace plumbline::builtin {

/// What the queues and the stack share. `Verb::add` inserts its input; `Verb::remove` returns what
/// it took, or nil if there was nothing; `Verb::read` peeks at what a removal would take; and
/// `Verb::drain` removes until there is nothing, and returns what it took.
class ContainerModel : public BuiltinModel {
 public:
  struct Rule {
    monitors::Monitor* monitor;
    bool by_priority = false;  ///< elements are integers, and their order counts
    bool any_order = false;    ///< any element may leave next
  };

  ContainerModel(const Definition& definition, const History& history, const Value& initial,
                 Rule rule);

  [[nodiscard]] std::optional<MonitorVerdict> monitor(std::span<const Entry> entries, bool witness,
                                                      Watch& watch) const override;
  [[nodiscard]] std::optional<bool> produces(CallId source, CallId observer) const override;
  [[nodiscard]] ValueId element(Entry entry) const override;
  [[nodiscard]] bool has_elements() const override { return true; }
  [[nodiscard]] int insertions(CallId call) const override {
    return int{request(call).verb == Verb::add} - int{request(call).verb == Verb::remove};
  }
  void resume(const live::Starts& starts) override;

  /// In the order in which they were inserted.
  [[nodiscard]] std::span<const ValueId> first_contents(std::span<const Entry> entries) const {
    return first_contents_[start_of(entries)];
  }
  [[nodiscard]] bool by_priority() const { return rule_.by_priority; }
  [[nodiscard]] bool any_order() const { return rule_.any_order; }
  [[nodiscard]] std::int64_t priority(ValueId id) const;
  /// The drains among some calls, if they close the history together, and otherwise none. They do
  /// if all are answered, all follow every other call, and each that took something was invoked
  /// before any returned. Between them they then take all that is left, at one moment.
  [[nodiscard]] std::vector<CallId> closing_drains(std::span<const Entry> entries) const;

 private:
  void add_start(const Value& state) final;

  struct Merged {
    std::vector<ValueId> order;
    bool exact = true;             ///< whether this order explains the drains if any does
    std::vector<CallId> conflict;  ///< if not empty, these calls show that no order does
  };
  /// An order in which closing drains may have taken their elements.
  [[nodiscard]] Merged merge_drains(std::span<const CallId> drains,
                                    std::span<const Entry> entries) const;
  /// Values for the insertions whose argument is unknown, in the order of those insertions.
  [[nodiscard]] std::vector<ValueId> never_inserted(std::span<const Entry> entries) const;
  /// Puts each closing drain in the witness once; false if that would not be the same history.
  bool join_steps(std::vector<CallId> drains, std::vector<CallId>& witness) const;

  Rule rule_;
  std::vector<std::vector<ValueId>> first_contents_;  ///< by start_of()
  /// Ascending. Deleting their calls would leave them behind, in the initial state or a drain.
  std::vector<ValueId> pinned_;
};

inline constexpr Operation peek_operation{"peek", Verb::read, ValueShape::ignored, ValueShape::any};

/// `drained` is the shape of what a drain returns.
template <ValueShape drained>
inline constexpr Operation queue_operations[4] = {
    {"enqueue", Verb::add, ValueShape::not_nil, ValueShape::success, takes_unknown},
    {"dequeue", Verb::remove, ValueShape::ignored, ValueShape::any},
    {"drain", Verb::drain, ValueShape::ignored, drained},
    peek_operation,
};

/// Whether a value is a list of elements, none of them nil.
bool is_contents(const Value& state);

/// An element of a container, numbered for one load; by priority, if the model has one.
using Element = std::uint32_t;

/// What the loaded calls say about when an element leaves. The defaults claim nothing.
struct Fate {
  Instant stays_until = std::numeric_limits<Instant>::min();  ///< no copy can leave before this
  Instant gone_by = never;                                    ///< every copy has left by this
  [[nodiscard]] bool claimed() const { return gone_by != never; }
};

/// The states of a container. The empty one is 0, and equal contents have equal states.
class ContainerMachine : public BuiltinMachine {
 public:
  explicit ContainerMachine(const ContainerModel& model)
      : BuiltinMachine(model), container_(&model) {}

  void start(Successors& out) final;
  std::optional<Value> to_value(StateId state) final;
  std::string objection(StateId state, KindId kind) final;

 protected:
  static constexpr StateId empty = 0;

  [[nodiscard]] const Fate& fate(Element element) const { return fates_[element]; }

  virtual void forget_states() = 0;
  /// Whether the elements' fates show that inserting this one leads nowhere.
  [[nodiscard]] virtual bool is_futile(StateId /*state*/, Element /*element*/) const {
    return false;
  }
  virtual StateId inserted(StateId state, Element element) = 0;
  /// The state is not empty, here or below. Gives `no_state` if the element cannot leave next.
  virtual StateId removed(StateId state, Element element) = 0;
  /// Appends the distinct elements that can leave next.
  virtual void next_out(StateId state, std::vector<Element>& out) = 0;
  /// In an order of insertion that gives the state.
  virtual std::vector<Element> contents(StateId state) = 0;
  /// Where the element to leave is, such as ` at the front`.
  [[nodiscard]] virtual std::string_view exit_words() const = 0;
  [[nodiscard]] virtual std::size_t contents_bytes() const = 0;

 private:
  /// After a drain that raced with another removal, and so may have taken effect bit by bit.
  static constexpr StateId unknown = no_state - 1;
  /// After the first of the closing drains, which stands for them all.
  static constexpr StateId drained = no_state - 3;

  void prepare(const Load& load) final;
  void number_elements(const Load& load);
  void foresee(const Load& load);
  [[nodiscard]] bool drains_race(const Load& load) const;
  Element element_of(ValueId value) { return elements_[values_.number({value})]; }
  Action action_of(CallValues request) final;
  Kind facts_of(Action action) final;
  void apply(StateId state, Action action, Successors& out) final;
  void drain(StateId state, ValueId list, Successors& out);
  StateId without(StateId state, ValueId list);
  bool closing_drains_take(StateId state);
  [[nodiscard]] std::size_t state_bytes() const final;

  const ContainerModel* container_;
  std::span<const ValueId> first_contents_;
  Interner values_;
  std::vector<Element> elements_;  ///< by the number of a value
  std::vector<ValueId> value_of_;  ///< by element
  std::vector<Fate> fates_;        ///< by element
  std::vector<Element> leaving_;
  std::vector<ValueId> closing_;  ///< what each closing drain took
  bool racing_ = false;
  bool guesses_ = false;  ///< whether an insertion has an unknown argument
};

/// A model whose states are those of `States`.
template <class States, monitors::Monitor* monitor_of, bool has_priorities = false>
class ContainerOf final : public ContainerModel {
 public:
  ContainerOf(const Definition& definition, const History& history, const Value& initial)
      : ContainerModel(definition, history, initial,
                       {monitor_of, has_priorities, monitor_of == monitors::check_bag}) {}
  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return std::make_unique<States>(*this);
  }
};

}  // namespace plumbline::builtin
