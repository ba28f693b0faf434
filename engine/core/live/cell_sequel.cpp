// Carries the state of a model on cells. The work follows the cells that the calls touch, not all
// that are carried.

#include <algorithm>
#include <utility>

#include "live/carried_model.hpp"
#include "live/sequel.hpp"

namespace plumbline::live {
namespace {

using cells::Action;
using cells::CellId;
using cells::Path;
using cells::Range;

/// The cells of one history along an order of its calls.
class CellReplay {
 public:
  CellReplay(const cells::Store& store, Watch& watch) : store_(store), meter_(watch) {}

  Range value(CellId cell) { return state(cell).value; }
  /// What the calls have appended to a list.
  std::span<const Datum> elements(CellId list) {
    return std::span(state(list).elements).first(static_cast<std::size_t>(value(list).lo));
  }

  /// Follows all of the order, and then takes back all but its first `length` calls. Returns the
  /// cells that those changed, or nothing if it fails.
  std::optional<std::vector<CellId>> follow(std::span<const CallId> order, std::size_t length) {
    log_.clear();
    marks_.assign(order.size() + 1, 0);
    const auto take = [&](std::size_t i, std::size_t way) {
      meter_.step();
      const Action action = action_of(order[i]);
      if (action.opaque || way >= action.paths.size()) return Way::none_left;
      if (!take_path(action.paths[way])) return Way::barred;
      marks_[i + 1] = log_.size();
      return Way::taken;
    };
    const bool followed = retrace(order.size(), take, [&](std::size_t i) { undo_to(marks_[i]); });
    undo_to(followed ? marks_[length] : 0);
    if (!followed) return std::nullopt;
    std::vector<CellId> changed;
    changed.reserve(log_.size());
    for (const auto& [cell, before] : log_) changed.push_back(cell);
    return changed;
  }

 private:
  struct State {
    Range value;
    std::vector<Datum> elements;
    bool started = false;
  };

  State& state(CellId cell) {
    if (cell >= cells_.size()) cells_.resize(std::max<std::size_t>(store_.cells(), cell + 1));
    if (!std::exchange(cells_[cell].started, true)) cells_[cell].value = store_.initial(cell);
    return cells_[cell];
  }

  Action action_of(CallId call) {
    if (!store_.action(call).opaque) return store_.action(call);
    runs_.clear();
    const cells::Seed held = [&](CellId cell) { return value(cell); };
    return store_.run(entry_of(store_.history(), call), held, runs_, meter_).action;
  }

  bool take_path(const Path& path) {
    const auto held = [&](CellId cell) { return value(cell); };
    if (evaluate(path, held, changes_) != cells::Outcome::certain) return false;
    for (const cells::Elements& part : path.lists) {
      std::vector<Datum>& list = state(part.list).elements;
      if (part.appended) {
        list.resize(static_cast<std::size_t>(value(part.list).lo));
        list.insert(list.end(), part.data.begin(), part.data.end());
      } else if (!std::equal(part.data.begin(), part.data.end(), list.begin() + part.position)) {
        return false;
      }
    }
    for (const cells::Change& change : changes_) {
      log_.emplace_back(change.cell, std::exchange(state(change.cell).value, change.value));
    }
    return true;
  }

  void undo_to(std::size_t size) {
    for (; log_.size() > size; log_.pop_back())
      cells_[log_.back().first].value = log_.back().second;
  }

  const cells::Store& store_;
  Meter meter_;
  std::vector<State> cells_;
  std::vector<std::pair<CellId, Range>> log_;  ///< each change, with the value before it
  std::vector<std::size_t> marks_;             ///< the length of the log before each call
  std::vector<cells::Change> changes_;
  cells::Arena runs_;
};

class CellSequel final : public Sequel {
 public:
  CellSequel(std::unique_ptr<BoundModel> real, Setting setting)
      : model_(std::move(real), setting.starts, Assuming::carried_state), setting_(setting) {}

  [[nodiscard]] const BoundModel& model() const override { return model_; }

  bool settle(ValueId subject, std::span<const CallId> order, std::size_t length) override {
    if (!replay_) replay_.emplace(model_.store(), setting_.watch);
    const std::optional<std::vector<CellId>> changed = replay_->follow(order, length);
    if (!changed) return false;
    for (const CellId cell : *changed) note(cell, Use::written);
    update(subject, order.first(length), [&](const Cell& cell) { carry(cell); });
    return true;
  }

  bool abandon(ValueId subject, std::span<const CallId> calls) override {
    const auto is_wild = [&](CallId call) { return model_.store().action(call).writes_anywhere(); };
    if (std::ranges::any_of(calls, is_wild)) {
      setting_.past.open(pool(), subject).state.reset();
      return false;
    }
    update(subject, calls, [&](const Cell& cell) {
      if (cell.written) forget(cell);
    });
    return true;
  }

  std::vector<CallId> idle_among(std::span<const CallId> calls) override {
    std::vector<CallId> idle;
    Meter meter(setting_.watch);
    cells::Arena arena;
    model_.store().with_tracer([&](cells::StepTracer& tracer) {
      for (const CallId call : calls) {
        if (!model_.store().action(call).paths.empty()) continue;
        tracer.trace(call, false, model_.store().subject(call), nullptr, arena, meter);
        if (tracer.touched_nothing()) idle.push_back(call);
      }
    });
    return idle;
  }

 private:
  enum class Use : std::uint8_t { none, read, written };
  /// A cell that is being carried over.
  struct Cell {
    CellId id;
    bool written;
    Datum key;  ///< in `family`
    Name name;
    CarriedCells& carried;
    CarriedFamily& family;
    cells::StepTracer& tracer;
  };

  [[nodiscard]] const ValuePool& pool() const { return model_.history().values; }

  void note(CellId cell, Use use) {
    if (cell >= uses_.size()) uses_.resize(2 * std::size_t{cell} + 1);
    if (uses_[cell] == Use::none) used_.push_back(cell);
    uses_[cell] = std::max(uses_[cell], use);
  }

  /// Visits the cells that the calls name. One counts as written if they write it in any state,
  /// since a proof of a violation must allow for every order of them.
  template <class Visit>
  void update(ValueId subject, std::span<const CallId> calls, Visit visit) {
    SubjectPast& past = setting_.past.open(pool(), subject);
    if (!past.state.has_value()) past.state = std::make_shared<CarriedCells>();
    CarriedCells& carried = *carried_cells(&past);
    for (const CallId call : calls) {
      const Action& action = model_.store().action(call);
      if (action.writes_anywhere()) carried.wrote_anywhere = true;
      cells::for_each_cell(action, [&](CellId cell) { note(cell, Use::read); });
      for (const Path& path : action.paths) {
        for (const cells::Write& write : path.writes) note(write.cell, Use::written);
      }
    }
    model_.store().with_tracer([&](cells::StepTracer& tracer) {
      for (const CellId cell : used_) {
        const cells::Declaration& declared = tracer.declaration(cell);
        CarriedFamily& family = carried.open(declared);
        const Datum key = tracer.named(cell).key;
        visit(Cell{cell, std::exchange(uses_[cell], Use::none) == Use::written,
                   carried.from(tracer, family.keys, key),
                   name_of_cell(past, declared, key, tracer, pool()), carried, family, tracer});
      }
    });
    used_.clear();
    past.bytes = carried.grow_older(setting_.sizes.cell_bytes, setting_.past.cells);
  }

  void forget(const Cell& cell) {
    setting_.past.cells.insert(cell.name);
    cell.family.cells.erase(cell.key);
    cell.family.complete = false;
  }

  /// A model may number a part of its initial state beyond the pool, for this history only.
  [[nodiscard]] bool is_transient(cells::Coding coding, Datum datum) const {
    return coding.pooled && std::cmp_greater_equal(datum, pool().size()) && datum < small_integers;
  }

  void carry(const Cell& cell) {
    CarriedFamily& family = cell.family;
    const bool is_held = family.cells.contains(cell.key);
    if (!is_held && !cell.written) return;
    const Range value = replay_->value(cell.id);
    const bool was_forgotten =
        !is_held && !family.complete && setting_.past.cells.may_hold(cell.name);
    if ((was_forgotten && !value.known()) || is_transient(family.keys, cell.key) ||
        (!family.lists && value.known() && is_transient(family.values, value.lo))) {
      return forget(cell);
    }
    if (family.keys.pooled) setting_.past.cells.insert(cell.name);
    CarriedCell& held =
        family.cells.try_emplace(cell.key, CarriedCell{Range::only(0)}).first->second;
    held.name = cell.name;
    held.used = cell.carried.age();
    const auto carried = [&](Datum datum) {
      return cell.carried.from(cell.tracer, family.values, datum);
    };
    if (!family.lists) {
      held.value = value.known() ? Range::only(carried(value.lo)) : value;
      return;
    }
    for (const Datum element : replay_->elements(cell.id))
      held.elements.push_back(carried(element));
    held.value = Range::only(held.value.lo + value.lo);
  }

  CarriedModel model_;
  Setting setting_;
  std::optional<CellReplay> replay_;
  std::vector<Use> uses_;  ///< by cell
  std::vector<CellId> used_;
};

}  // namespace

std::unique_ptr<Sequel> cell_sequel(std::unique_ptr<BoundModel> resumed, Setting setting) {
  return std::make_unique<CellSequel>(std::move(resumed), setting);
}

}  // namespace plumbline::live
