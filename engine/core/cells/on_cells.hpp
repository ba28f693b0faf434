#pragma once

// Puts a BoundModel on cells. `Base` names the model, words its calls and splits them by key. The
// class that derives from this gives the step of a Program, and all the rest follows from that.

#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "cells/groups.hpp"
#include "cells/scoped_model.hpp"
#include "cells/strategy.hpp"
#include "cells/stretcher.hpp"
#include "cells/tuning.hpp"
#include "search/tuning.hpp"

namespace plumbline::cells {

template <class Base>
class OnCells : public Base, public Program {
 public:
  using Base::Base;

  std::size_t prepare(Watch& watch) const override {
    Meter meter(watch);
    return traced(meter).store.bytes();
  }

  [[nodiscard]] Partitions partitions() const override { return traced().groups.partitions(); }
  [[nodiscard]] std::string subject(ValueId key) const override {
    const std::string outer = Base::subject(traced().groups.subject(key));
    const std::string inner = traced().groups.words(key);
    return outer.empty() || inner.empty() ? outer + inner : outer + "/" + inner;
  }

  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return make_machine(traced().store, whole_);
  }
  void add_strategies(Strategies& schedule, Watch& watch) const override {
    const Store& store = traced().store;
    // An opaque step is run again in each state, which one thread does at a time.
    if (techniques_of(*this).ordering && !store.has_opaque_actions()) {
      schedule.push_back(
          make_stretches(*this, watch, cell_margins_a_stretch,
                         [this, &store, &watch] { return make_stretcher(*this, store, watch); }));
    }
    schedule.push_back(make_strategy(*this, store, watch));
    add_general_strategies(*this, watch, schedule);
  }
  [[nodiscard]] std::unique_ptr<BoundModel> from_any_state() const override {
    if (!traced().store.keys_are_known()) return nullptr;
    auto scope = std::make_shared<Scope>();
    scope->others = Scope::Others::unknown;
    return std::make_unique<ScopedModel>(*this, traced().store, std::move(scope));
  }

  [[nodiscard]] const Store& store() const final { return traced().store; }
  [[nodiscard]] Partitions subjects() const final { return Base::partitions(); }
  [[nodiscard]] std::string subject_words(ValueId key) const final { return Base::subject(key); }

 private:
  struct Traced {
    Traced(const Program& program, const History& history, Partitions subjects, Meter& meter)
        : store(program, history, subjects, meter), groups(store, std::move(subjects)) {}
    Store store;
    Groups groups;
  };

  const Traced& traced(Meter& meter) const {
    const std::lock_guard lock(tracing_);
    if (!traced_) traced_.emplace(*this, this->history(), Base::partitions(), meter);
    return *traced_;
  }
  const Traced& traced() const {
    Meter unwatched;
    return traced(unwatched);
  }

  Scope whole_;
  mutable std::mutex tracing_;
  mutable std::optional<Traced> traced_;
};

}  // namespace plumbline::cells
