// Carries the states of a model that keeps each state whole.

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include <boost/unordered/unordered_flat_map.hpp>
#include <boost/unordered/unordered_flat_set.hpp>

#include "live/sequel.hpp"
#include "model/executor.hpp"

namespace plumbline::live {
namespace {

class WholeStateSequel final : public Sequel {
 public:
  WholeStateSequel(std::unique_ptr<BoundModel> model, Setting setting)
      : model_(std::move(model)), setting_(setting) {}

  [[nodiscard]] const BoundModel& model() const override { return *model_; }

  bool settle(ValueId subject, std::span<const CallId> order, std::size_t length) override {
    std::any state =
        traits_.has_elements() ? contents_after(order, length) : state_after(order, length);
    const Value* value = std::any_cast<Value>(&state);
    const std::size_t items = value != nullptr ? value->items().size() : 0;
    if (!state.has_value() ||
        items > std::max(length / calls_an_item, calls_an_item) + items_of(subject)) {
      return false;
    }
    SubjectPast& past = setting_.past.open(model_->history().values, subject);
    past.bytes = (1 + items) * sizeof(Value) + (value != nullptr ? value->text().size() : 0);
    past.state = std::move(state);
    return true;
  }

  bool abandon(ValueId subject, std::span<const CallId> /*calls*/) override {
    setting_.past.open(model_->history().values, subject).state.reset();
    return false;
  }

  std::vector<CallId> idle_among(std::span<const CallId> calls) override {
    load(calls);
    std::vector<CallId> idle(calls.begin(), calls.end());
    std::erase_if(idle, [&](CallId call) { return !facts(call).read_only; });
    return idle;
  }

 private:
  std::any state_after(std::span<const CallId> order, std::size_t length) {
    const std::size_t near = length - std::min(length, calls_around_cut);
    std::size_t begin = length;
    std::size_t end = std::min(order.size(), length + calls_around_cut);
    load(order.subspan(near, end - near));
    const bool skips = traits_.overwrites_all();
    while (begin > near && !(skips && facts(order[begin - 1]).overwrites)) --begin;
    if (begin > near) {
      --begin;
    } else {
      if (end - near < order.size()) load(order);
      begin = 0;
      end = order.size();
    }
    if (!replay(order.subspan(begin, end - begin))) return {};
    return executor_->machine().save(states_[1 + length - begin]);
  }

  /// An element that is out of the container at the cut and at the end has no bearing on either.
  std::any contents_after(std::span<const CallId> order, std::size_t length) {
    const auto element = [&](CallId call) {
      return model_->element(entry_of(model_->history(), call));
    };
    // The copies that are in the container at the cut, and those that enter after it.
    boost::unordered_flat_map<ValueId, std::array<int, 2>> copies;
    copies.reserve(order.size() / 2);
    for (std::size_t i = 0; i < order.size(); ++i) {
      const int inserted = traits_.insertions(order[i]);
      const bool answered = model_->history().status[order[i]] == Status::ok;
      // Such a call may have inserted a copy of any element.
      if (inserted > 0 && !answered && element(order[i]) == absent)
        return state_after(order, length);
      copies[element(order[i])][i < length ? 0 : 1] += inserted;
    }
    // A machine knows its subject by the calls that it is loaded with, so some must be left.
    copies[absent] = copies[element(order.back())] = {1, 1};
    std::vector<CallId> left;
    std::size_t cut = 0;
    for (std::size_t i = 0; i < order.size(); ++i) {
      if (copies[element(order[i])] == std::array{0, 0}) continue;
      left.push_back(order[i]);
      cut += i < length ? 1 : 0;
    }
    return state_after(left, cut);
  }

  [[nodiscard]] std::size_t items_of(ValueId subject) const {
    const SubjectPast* past = setting_.past.find(subject);
    const Value* value = past != nullptr ? std::any_cast<Value>(&past->state) : nullptr;
    return value != nullptr ? value->items().size() : 0;
  }

  void load(std::span<const CallId> calls) {
    if (!executor_) executor_.emplace(model_->machine(), setting_.watch);
    entries_ = entries_of(model_->history(), calls);
    std::ranges::sort(entries_, {}, &Entry::call);
    const std::span<const KindId> kinds = executor_->load(entries_, Fidelity::exact);
    kinds_.resize(model_->history().size());
    for (std::size_t i = 0; i < entries_.size(); ++i) kinds_[entries_[i].call] = kinds[i];
  }
  [[nodiscard]] const Kind& facts(CallId call) const { return executor_->kinds()[kinds_[call]]; }

  /// Leaves the start in states_[1], and the state after each call behind it.
  bool replay(std::span<const CallId> order) {
    Successors first;
    executor_->machine().start(first);
    states_.assign(order.size() + 2, no_state);
    boost::unordered_flat_set<std::pair<std::size_t, StateId>> dead_ends;
    const auto take = [&](std::size_t i, std::size_t way) {
      const std::span<const Successor> next =
          i == 0 ? std::span<const Successor>(first)
                 : executor_->step(states_[i], kinds_[order[i - 1]]);
      if (way >= next.size()) return Way::none_left;
      states_[i + 1] = next[way].state;
      return next[way].certain && !dead_ends.contains({i, states_[i + 1]}) ? Way::taken
                                                                           : Way::barred;
    };
    return retrace(order.size() + 1, take,
                   [&](std::size_t i) { dead_ends.emplace(i, states_[i + 1]); });
  }

  std::unique_ptr<BoundModel> model_;
  const Resumable& traits_ = dynamic_cast<const Resumable&>(*model_);
  Setting setting_;
  std::optional<Executor> executor_;
  std::vector<Entry> entries_;
  Column<KindId> kinds_;  ///< by call, for those that are loaded
  std::vector<StateId> states_;
};

}  // namespace

std::unique_ptr<Sequel> whole_state_sequel(std::unique_ptr<BoundModel> resumed, Setting setting) {
  return std::make_unique<WholeStateSequel>(std::move(resumed), setting);
}

}  // namespace plumbline::live
