#pragma once

// The states of the unordered queue and the priority queue.

#include "interning/shared_maps.hpp"
#include "model/builtin/container.hpp"

namespace plumbline::builtin {

/// A container that forgets the order of insertion: a map from each element to its copies. Any
/// element may leave.
class BagMachine : public ContainerMachine {
 public:
  using ContainerMachine::ContainerMachine;

 protected:
  [[nodiscard]] Element least(StateId state) const { return copies_.first(state).key; }

  StateId removed(StateId state, Element element) override {
    const std::uint32_t copies = copies_.get(state, element);
    return copies == 0 ? no_state : copies_.with(state, {element, copies - 1});
  }

 private:
  void forget_states() override { copies_.clear(); }
  StateId inserted(StateId state, Element element) override {
    return copies_.with(state, {element, copies_.get(state, element) + 1});
  }
  void next_out(StateId state, std::vector<Element>& out) override {
    for (const auto item : copies_.items(state)) out.push_back(item.key);
  }
  std::vector<Element> contents(StateId state) override {
    std::vector<Element> all;
    for (const auto [element, copies] : copies_.items(state))
      all.insert(all.end(), copies, element);
    return all;
  }
  [[nodiscard]] std::string_view exit_words() const override { return " to be present"; }
  [[nodiscard]] std::size_t contents_bytes() const override { return copies_.bytes(); }

  interning::SharedMaps copies_;
};

}  // namespace plumbline::builtin
