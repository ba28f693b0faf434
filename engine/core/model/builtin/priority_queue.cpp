// A priority queue of integers: `enqueue n` adds a copy, and `dequeue` takes the smallest.

#include "model/builtin/bag_machine.hpp"

namespace plumbline::builtin {
namespace {

class PriorityMachine final : public BagMachine {
 public:
  using BagMachine::BagMachine;

 private:
  StateId removed(StateId state, Element element) override {
    return element == least(state) ? BagMachine::removed(state, element) : no_state;
  }
  void next_out(StateId state, std::vector<Element>& out) override { out.push_back(least(state)); }
  [[nodiscard]] std::string_view exit_words() const override { return " to be the smallest"; }
};

bool is_list_of_integers(const Value& state) {
  return state.is(Value::Type::array) &&
         std::all_of(state.items().begin(), state.items().end(),
                     [](const Value& element) { return element.is(Value::Type::integer); });
}

constexpr Operation priority_queue_operations[] = {
    {"enqueue", Verb::add, ValueShape::integer, ValueShape::success, takes_unknown},
    {"dequeue", Verb::remove, ValueShape::ignored, ValueShape::integer_or_nil},
    {"peek", Verb::read, ValueShape::ignored, ValueShape::integer_or_nil},
};

}  // namespace

constinit const Definition priority_queue_definition{
    .name = "priority-queue",
    .operations = priority_queue_operations,
    .usual_initial = [] { return Value::array(); },
    .is_state = is_list_of_integers,
    .state_form = "a list of 64-bit integers",
    .bind = bind_as<ContainerOf<PriorityMachine, monitors::check_priority_queue, true>>,
};

}  // namespace plumbline::builtin
