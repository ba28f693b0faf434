#pragma once

// A model on cells, going on from calls that have been dropped.

#include <atomic>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "cells/on_cells.hpp"
#include "live/carrying_tracer.hpp"
#include "live/wrapped_model.hpp"

namespace plumbline::live {

/// The real model's subjects, before they are split by the cells that calls share.
class UnsplitModel : public WrappedModel {
 public:
  using WrappedModel::WrappedModel;

  [[nodiscard]] Partitions partitions() const override { return program_.subjects(); }
  [[nodiscard]] std::string subject(ValueId key) const override {
    return program_.subject_words(key);
  }

 protected:
  const cells::Program& program_ = dynamic_cast<const cells::Program&>(real());
};

class CarriedModel final : public cells::OnCells<UnsplitModel> {
 public:
  /// `starts` must outlive it. No subject of it may be lost.
  CarriedModel(std::unique_ptr<BoundModel> real, const Starts& starts, Assuming assuming);

  std::size_t prepare(Watch& watch) const override;
  Legal step(Cells& cells, CallId call, bool answered) const override;
  [[nodiscard]] bool read_only(CallId call, bool answered) const override {
    return program_.read_only(call, answered);
  }
  [[nodiscard]] Value pooled(ValueId id) const override { return program_.pooled(id); }

 private:
  const Starts& starts_;
  Assuming assuming_;
  mutable std::mutex mutex_;
  mutable std::set<const CarriedFamily*> listed_;  ///< those whose carried keys have been named
  mutable std::atomic<bool> traced_ = false;
};

}  // namespace plumbline::live
