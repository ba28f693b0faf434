// Carries the states of a model that keeps each state whole.

#include <algorithm>
#include <utility>

#include <boost/unordered/unordered_flat_set.hpp>

#include <plumbline/detail/interned.hpp>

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
    const std::size_t near = length - std::min(length, calls_around_cut);
    std::size_t begin = length;
    std::size_t end = std::min(order.size(), length + calls_around_cut);
    load(order.subspan(near, end - near));
    while (begin > near && !(overwrites_all_ && facts(order[begin - 1]).overwrites)) --begin;
    if (begin > near) {
      --begin;
    } else {
      if (end - near < order.size()) load(order);
      begin = 0;
      end = order.size();
    }
    if (!replay(order.subspan(begin, end - begin))) return false;

    std::any state = executor_->machine().save(states_[1 + length - begin]);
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
  bool overwrites_all_ = dynamic_cast<const Resumable&>(*model_).overwrites_all();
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
