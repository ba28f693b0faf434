#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/detail/machine.hpp>
#include <plumbline/detail/partitions.hpp>
#include <plumbline/history.hpp>
#include <plumbline/result.hpp>

namespace plumbline {

class Strategy;
struct Techniques;

/// What a specialised monitor proved.
struct MonitorVerdict {
  std::string_view monitor;  ///< its name, with static storage
  bool linearizable = false;
  /// If linearizable and asked for: every mandatory call, and the other calls that took effect.
  std::vector<CallId> witness;
  /// If not: the calls that its failed test names, as a hint for shrinking.
  std::vector<CallId> suspects;
  RefutedWindow window;
};

/// Why some calls fail, in a model's own words.
struct Reason {
  std::string sentences;
  CallId conflict = no_call;  ///< the call that most directly rules the failing one out, if any
  std::vector<Difference> differences;
};

/// A model joined to the history that it is to explain, which must outlive it. This is all that the
/// search, the shrinker and the reports know of a model. Every member is safe from many threads.
class BoundModel {
 public:
  explicit BoundModel(const History& history) : history_(&history) {}
  BoundModel(const BoundModel&) = delete;
  BoundModel& operator=(const BoundModel&) = delete;
  virtual ~BoundModel() = default;

  [[nodiscard]] const History& history() const { return *history_; }

  /// The name of the model and its initial state, in words.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual std::string initial() const = 0;

  /// Does, under the watch, the work that the other members would otherwise do on first use, and
  /// returns the memory that the model then holds. It may throw Interrupted.
  virtual std::size_t prepare(Watch& /*watch*/) const { return 0; }

  /// Splits the history into parts that cannot affect each other.
  [[nodiscard]] virtual Partitions partitions() const;
  /// The subject that a key of partitions() stands for, in words; empty for `absent`.
  [[nodiscard]] virtual std::string subject(ValueId key) const;

  [[nodiscard]] virtual std::unique_ptr<Machine> machine() const = 0;

  /// A shortcut for some calls of one partition. Gives nothing unless its precondition holds. It
  /// may throw Interrupted.
  [[nodiscard]] virtual std::optional<MonitorVerdict> monitor(std::span<const Entry> /*entries*/,
                                                              bool /*witness*/,
                                                              Watch& /*watch*/) const {
    return std::nullopt;
  }

  /// A model that is searched in a way of its own adds its strategies here. They take the place of
  /// the general ones, and no machine is then loaded to decide. See search/strategy.hpp.
  virtual void add_strategies(std::vector<std::unique_ptr<Strategy>>& /*schedule*/,
                              Watch& /*watch*/) const {}

  /// Tests the facts that a user has declared against the model's own steps, and throws Refusal
  /// (`model.fact`) if they disagree. `order` is a legal order of some of the entries. The states
  /// tested are those around the calls in `near`, or along the whole order if that is empty.
  virtual void audit_facts(std::span<const Entry> /*entries*/, std::span<const CallId> /*order*/,
                           std::span<const CallId> /*near*/, Watch& /*watch*/) const {}

  /// A call in a few words, such as `read -> 3`, or without its output.
  [[nodiscard]] virtual std::string describe(CallId call, bool with_output) const;

  /// The call with its real values, if history() holds only numbers that stand for them.
  [[nodiscard]] virtual std::optional<Call> spelled(CallId /*call*/) const { return std::nullopt; }

  /// Whether `source`, which may have failed, produces something that `observer` saw; nothing if
  /// the model cannot say.
  [[nodiscard]] virtual std::optional<bool> produces(CallId /*source*/, CallId /*observer*/) const {
    return std::nullopt;
  }
  /// For a container from whose valid histories all the calls on any one value can be deleted: the
  /// value that a call inserts or removes. `absent` for a call on no single known value, such as an
  /// open removal or one that found nothing, and for every other model.
  [[nodiscard]] virtual ValueId element(Entry /*entry*/) const { return absent; }
  /// The initial state that a call's output points to, such as the value that a read returned.
  [[nodiscard]] virtual std::optional<Value> state_seen_by(CallId /*call*/) const {
    return std::nullopt;
  }
  /// The same model from another initial state, in the form of Machine::to_value(); or nullptr.
  [[nodiscard]] virtual std::unique_ptr<BoundModel> starting_from(const Value& /*state*/) const {
    return nullptr;
  }
  /// The same model from an unknown state: it explains whatever some initial state would. A model
  /// that gives one is only ever replayed on a few calls. For any other, the explanation derives
  /// one from the facts.
  [[nodiscard]] virtual std::unique_ptr<BoundModel> from_any_state() const { return nullptr; }
  /// Why a few entries fail, if the model can say it better than a replay of its states. `order`
  /// explains them, as far as a search got, once `failing` is made open.
  [[nodiscard]] virtual std::optional<Reason> reason_for(std::span<const Entry> /*entries*/,
                                                         CallId /*failing*/,
                                                         std::span<const CallId> /*order*/) const {
    return std::nullopt;
  }
  /// A mistake in the recording that alone explains why `failing` is illegal; empty if none does.
  [[nodiscard]] virtual std::string mistake(CallId /*failing*/,
                                            std::span<const CallId> /*partition*/) const {
    return {};
  }

  /// The techniques by which it is searched, or null for all of them. See search/tuning.hpp.
  std::shared_ptr<const Techniques> techniques;

 private:
  const History* history_;
};

/// A call that did not fail, with the role that its status gives it.
inline Entry entry_of(const History& history, CallId call) {
  return {call, history.status[call] == Status::ok ? Role::mandatory : Role::open};
}
std::vector<Entry> entries_of(const History& history, std::span<const CallId> calls);

}  // namespace plumbline
