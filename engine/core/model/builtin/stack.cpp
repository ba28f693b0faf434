// A stack: `push v` adds at the top, and `pop` takes from there.

#include "model/builtin/container.hpp"

namespace plumbline::builtin {
namespace {

/// A stack is {top, the stack below it}.
class StackMachine final : public ContainerMachine {
 public:
  using ContainerMachine::ContainerMachine;

 private:
  void forget_states() override {
    nodes_.clear();
    nodes_.number({no_state});
    first_due_.assign(1, never);
  }

  /// An element cannot lie on one that leaves strictly before it.
  [[nodiscard]] bool is_futile(StateId state, Element element) const override {
    return first_due_[state] < fate(element).stays_until;
  }

  StateId inserted(StateId state, Element element) override {
    const StateId node = nodes_.number({element, state});
    if (node == first_due_.size()) {
      first_due_.push_back(std::min(first_due_[state], fate(element).gone_by));
    }
    return node;
  }
  StateId removed(StateId state, Element element) override {
    return nodes_[state].first == element ? nodes_[state].second : no_state;
  }
  void next_out(StateId state, std::vector<Element>& out) override {
    out.push_back(nodes_[state].first);
  }
  std::vector<Element> contents(StateId state) override {
    std::vector<Element> all;
    for (; state != empty; state = nodes_[state].second) all.push_back(nodes_[state].first);
    return {all.rbegin(), all.rend()};
  }

  [[nodiscard]] std::string_view exit_words() const override { return " on top"; }
  [[nodiscard]] std::size_t contents_bytes() const override {
    return nodes_.bytes() + first_due_.capacity() * sizeof(Instant);
  }

  Interner nodes_;
  std::vector<Instant> first_due_;  ///< by state, the earliest `gone_by` among the elements
};

constexpr Operation stack_operations[] = {
    {"push", Verb::add, ValueShape::not_nil, ValueShape::success, takes_unknown},
    {"pop", Verb::remove, ValueShape::ignored, ValueShape::any},
    peek_operation,
};

}  // namespace

constinit const Definition stack_definition{
    .name = "stack",
    .operations = stack_operations,
    .usual_initial = [] { return Value::array(); },
    .is_state = is_contents,
    .state_form = "a list of elements other than null, bottom first",
    .bind = bind_as<ContainerOf<StackMachine, monitors::check_stack>>,
};

}  // namespace plumbline::builtin
