// A queue: `enqueue v` adds at the back, and `dequeue` takes from the front.

#include "model/builtin/container.hpp"

namespace plumbline::builtin {
namespace {

/// A queue is a Braun tree {front, odd places, even places}, whose shape depends on its size alone.
/// So equal queues are one node, and both ends change in logarithmic time.
class FifoMachine final : public ContainerMachine {
 public:
  using ContainerMachine::ContainerMachine;

 private:
  struct Summary {
    Instant stays_until;  ///< the latest among the elements
    std::uint32_t size;
  };

  void forget_states() override {
    nodes_.clear();
    nodes_.number({no_state});
    summaries_.assign(1, {Fate().stays_until, 0});
  }

  StateId tree(Element front, StateId odd, StateId even) {
    const StateId node = nodes_.number({front, odd, even});
    if (node == summaries_.size()) {
      const Summary left = summaries_[odd];
      const Summary right = summaries_[even];
      summaries_.push_back(
          {std::max({fate(front).stays_until, left.stays_until, right.stays_until}),
           1 + left.size + right.size});
    }
    return node;
  }

  /// An element cannot wait behind one that leaves strictly after it.
  [[nodiscard]] bool is_futile(StateId state, Element element) const override {
    return fate(element).gone_by < summaries_[state].stays_until;
  }

  StateId inserted(StateId state, Element element) override {
    if (state == empty) return tree(element, empty, empty);
    const auto [front, odd, even] = nodes_[state];
    return summaries_[state].size % 2 == 1 ? tree(front, inserted(odd, element), even)
                                           : tree(front, odd, inserted(even, element));
  }

  StateId rest(StateId state) {
    const auto [front, odd, even] = nodes_[state];
    return odd == empty ? empty : tree(nodes_[odd].first, even, rest(odd));
  }

  StateId removed(StateId state, Element element) override {
    return nodes_[state].first == element ? rest(state) : no_state;
  }
  void next_out(StateId state, std::vector<Element>& out) override {
    out.push_back(nodes_[state].first);
  }
  std::vector<Element> contents(StateId state) override {
    std::vector<Element> all(summaries_[state].size);
    spread(state, 0, 1, all);
    return all;
  }
  void spread(StateId state, std::size_t at, std::size_t stride, std::vector<Element>& all) const {
    if (state == empty) return;
    all[at] = nodes_[state].first;
    spread(nodes_[state].second, at + stride, 2 * stride, all);
    spread(nodes_[state].third, at + 2 * stride, 2 * stride, all);
  }

  [[nodiscard]] std::string_view exit_words() const override { return " at the front"; }
  [[nodiscard]] std::size_t contents_bytes() const override {
    return nodes_.bytes() + summaries_.capacity() * sizeof(Summary);
  }

  Interner nodes_;
  std::vector<Summary> summaries_;
};

}  // namespace

constinit const Definition fifo_queue_definition{
    .name = "fifo-queue",
    .operations = queue_operations<ValueShape::sequence>,
    .usual_initial = [] { return Value::array(); },
    .is_state = is_contents,
    .state_form = "a list of elements other than null, front first",
    .bind = bind_as<ContainerOf<FifoMachine, monitors::check_queue>>,
};

}  // namespace plumbline::builtin
