#pragma once

// Checks the calls of a Recorder while its clients are still running, in memory that does not grow
// with the length of the run:
//
//   plumbline::Recorder recorder;
//   plumbline::LiveCheck live(recorder, "cas-register");
//   ... clients record their calls until the time is up, or live.violated() ...
//   std::cout << live.finish();
//
// Calls are dropped once they are explained. A pass and a violation are as certain as those of
// check(). Where a verdict would need dropped calls, it is Unknown, with Limit::dropped.

#include <cstddef>
#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <plumbline/checker.hpp>
#include <plumbline/detail/adapter.hpp>
#include <plumbline/recorder.hpp>

namespace plumbline {

struct LiveOptions {
  /// The timeout and the cancellation flag end the whole check. The budget is for each window.
  /// There is never a witness, and `progress` and `on_violation` are called from another thread.
  Options limits;
  /// How many calls are checked together before most of them are dropped. All else that the check
  /// keeps is in proportion, so a larger window takes more memory and makes Unknown rarer.
  std::size_t window = std::size_t{1} << 17;
  /// This is called, with the reason, when the verdict first becomes Unknown. The check goes on,
  /// since a later violation still counts.
  std::function<void(const std::string&)> on_unknown;
  /// This is called for each call that is about to be dropped. Its id holds only until then.
  std::function<void(const History&, CallId)> on_drop;
};

namespace typed {

/// Turns the slots of one kind of recorder into values of a History.
class SlotReader {
 public:
  SlotReader() = default;
  SlotReader(const SlotReader&) = delete;
  SlotReader& operator=(const SlotReader&) = delete;
  virtual ~SlotReader() = default;

  /// Returns what a call was asked, for History::add().
  virtual Call invocation(const Stamps& slot) = 0;
  /// Returns the output of an ok call, which has this id in the history.
  virtual Value output(const Stamps& slot, CallId call) = 0;
  /// Is told that only the calls which had the ids in `kept` are left in `calls`.
  virtual void keep(const std::vector<CallId>& /*kept*/, History& /*calls*/) {}
};

/// Keeps the inputs and outputs of a user's model. The history holds their numbers.
template <class M, class Slot>
class TypedSlots final : public SlotReader, public Checker {
 public:
  explicit TypedSlots(M model) : model_(std::move(model)) {}

  Call invocation(const Stamps& slot) override {
    const CallId call = values_.invoke(0, static_cast<const Slot&>(slot).input);
    return {.operation = "call", .input = values_.numbered().input[call] - small_integers};
  }
  Value output(const Stamps& slot, CallId call) override {
    values_.ok(call, *static_cast<const Slot&>(slot).output);
    return values_.numbered().output[call] - small_integers;
  }
  void keep(const std::vector<CallId>& kept, History& calls) override {
    HistoryOf<M> left;
    for (const CallId was : kept) {
      const CallId call = left.invoke(0, values_.input(was));
      if (const auto* seen = values_.output(was)) left.ok(call, *seen);
    }
    values_ = std::move(left);
    calls.input = values_.numbered().input;
    calls.output = values_.numbered().output;
  }

  [[nodiscard]] Checked run(const History& calls, const Options& options,
                            Watch& watch) const override {
    Checked checked{bind(calls, watch)};
    checked.result = check(*checked.model, options, watch);
    return checked;
  }
  [[nodiscard]] std::unique_ptr<BoundModel> bind(const History& calls,
                                                 Watch& /*watch*/) const override {
    return bind_rules(rules_of(model_, values_), calls, calls);
  }
  [[nodiscard]] SubjectNames subject_names() const override {
    return typed::subject_names(model_, [this](const History& calls, CallId call) -> const auto& {
      return values_.inputs()[calls.input[call] - small_integers];
    });
  }

 private:
  M model_;
  HistoryOf<M> values_;
};

}  // namespace typed

/// Takes the calls of a recorder, which must outlive it, and checks them on a thread of its own.
/// The recorder frees what has been taken, so its history() is refused from then on. Every member
/// is safe from many threads. If the model throws, or refuses a call, the check ends, and each
/// member throws that exception.
/// No callback may call catch_up() or finish(), which would wait for it. Once the check is
/// destroyed, nothing frees the recorder's calls.
class LiveCheck {
 public:
  /// For a built-in model in its usual initial state.
  LiveCheck(Recorder& recorder, std::string_view model, LiveOptions options = {});
  /// For builtin_checker() or model_checker(). Throws Refusal (`model.live`) for an ESS checker.
  LiveCheck(Recorder& recorder, std::shared_ptr<const Checker> checker, LiveOptions options = {});
  /// For a user's model, which is copied.
  template <class M>
  LiveCheck(RecorderOf<M>& recorder, M model, LiveOptions options = {}) {
    using Slots = typed::TypedSlots<M, typename RecorderOf<M>::Slot>;
    const auto slots = std::make_shared<Slots>(std::move(model));
    start(recorder.journal_, slots, slots, std::move(options));
  }
  LiveCheck(const LiveCheck&) = delete;
  LiveCheck& operator=(const LiveCheck&) = delete;
  /// Cancels the check, unless it is finished.
  ~LiveCheck();

  /// Gives the verdict on the calls that have been checked so far. It never waits, and usually
  /// shows a violation within a second of the call that makes it certain.
  [[nodiscard]] Verdict verdict() const;
  [[nodiscard]] bool violated() const { return verdict() == Verdict::violation; }
  /// Waits until the calls recorded so far are checked. Clients that are faster than the check can
  /// use it to keep the recorder's memory bounded.
  void catch_up();
  /// Checks what is left, with the calls in flight as unanswered, and returns the verdict. Later
  /// calls are not checked. The result's call ids are those of model()->history().
  const Result& finish();
  /// After finish(): the model, joined to the calls that were kept, for lanes_page(). It is null if
  /// a limit ended the check.
  [[nodiscard]] const BoundModel* model() const;

 private:
  class Run;
  struct Deleter {
    void operator()(Run* run) const;
  };

  void start(typed::Journal& journal, std::shared_ptr<typed::SlotReader> slots,
             std::shared_ptr<const Checker> checker, LiveOptions options);

  std::unique_ptr<Run, Deleter> run_;
};

}  // namespace plumbline
