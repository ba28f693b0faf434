// The thread that takes calls from a recorder and hands them to a Follower.

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <thread>

#include <boost/unordered/unordered_flat_map.hpp>

#include <plumbline/builtin.hpp>
#include <plumbline/live.hpp>

#include "history/recorded_slots.hpp"
#include "live/follower.hpp"

namespace plumbline {
namespace live {
namespace {

/// The recorder's calls are taken this often.
constexpr std::chrono::milliseconds drain_interval{20};

class RecorderFeed final : public Feed {
 public:
  explicit RecorderFeed(typed::SlotReader& slots) : slots_(slots) {}

  History& calls() override { return calls_; }
  [[nodiscard]] LateHabits first_habits() const override { return habits_of_a_recorder(); }
  void keep(const std::vector<CallId>& kept) override {
    for (auto& [invoked, call] : in_flight_) call = id_among(kept, call);
    slots_.keep(kept, calls_);
  }

  /// Replays what is new in the order of its instants, and calls `advance` now and then, so that a
  /// backlog is checked a window at a time. It stops once that returns false.
  void take(const typed::Snapshot& news, std::size_t stride, const std::function<bool()>& advance) {
    for (const typed::Fault& fault : news.faults) {
      calls_.nemesis.push_back({fault.at, calls_.values.intern_string(fault.operation),
                                calls_.values.intern(fault.value)});
    }
    std::vector<const typed::SnapshotCall*> ending;
    ending.reserve(news.completed.size());
    for (const typed::SnapshotCall& seen : news.completed) ending.push_back(&seen);
    for (std::size_t next = 0; next < news.calls.size() || !ending.empty();) {
      const std::size_t end = std::min(next + stride, news.calls.size());
      // A call that is still to be taken here may have begun before the previous cut.
      const Instant now = end < news.calls.size() ? news.calls[end].slot->invoked : never;
      std::erase_if(ending, [&](const typed::SnapshotCall* seen) {
        if (return_of(*seen) >= now) return false;
        const auto found = in_flight_.find(seen->slot->invoked);
        complete(found->second, *seen);
        in_flight_.erase(found);
        return true;
      });
      for (; next < end; ++next) {
        const typed::SnapshotCall& seen = news.calls[next];
        const CallId call = invoke(seen);
        if (return_of(seen) < now) {
          complete(call, seen);
          continue;
        }
        in_flight_.emplace(seen.slot->invoked, call);
        if (seen.returned != never) ending.push_back(&seen);
      }
      if (!advance()) return;
    }
    previous_cut_ = news.cut;
  }

 private:
  /// A return that was not yet visible at one cut counts as coming after it, since calls may have
  /// been dropped on that understanding.
  [[nodiscard]] Instant return_of(const typed::SnapshotCall& seen) const {
    return std::max(seen.returned, previous_cut_);
  }

  CallId invoke(const typed::SnapshotCall& seen) {
    Call call = slots_.invocation(*seen.slot);
    call.client = seen.client;
    call.invoked = seen.slot->invoked;
    call.returned = never;
    call.status = Status::unanswered;
    return calls_.add(call);
  }

  void complete(CallId call, const typed::SnapshotCall& seen) {
    calls_.returned[call] = return_of(seen);
    calls_.status[call] = seen.status;
    if (seen.status == Status::ok) {
      calls_.output[call] = calls_.values.intern(slots_.output(*seen.slot, call));
    }
  }

  typed::SlotReader& slots_;
  History calls_;
  boost::unordered_flat_map<Instant, CallId> in_flight_;  ///< by invocation
  Instant previous_cut_ = 0;
};

}  // namespace
}  // namespace live

class LiveCheck::Run {
 public:
  Run(typed::Journal& journal, std::shared_ptr<typed::SlotReader> slots,
      std::shared_ptr<const Checker> checker, LiveOptions options)
      : journal_(journal),
        slots_(std::move(slots)),
        checker_(std::move(checker)),
        options_(announcing(std::move(options))),
        watch_(watched()),
        feed_(*slots_),
        follower_(feed_, *checker_, options_, watch_) {
    journal_.start_draining();
    thread_ = std::thread([this] { work(); });
  }
  Run(const Run&) = delete;
  Run& operator=(const Run&) = delete;
  ~Run() {
    {
      const std::lock_guard lock(mutex_);
      cancelled_ = leaving_ = true;
    }
    changed_.notify_all();
    thread_.join();
  }

  [[nodiscard]] Verdict verdict() const {
    if (failed_) std::rethrow_exception(error_);
    return verdict_;
  }

  /// Waits for a round of work that begins after this call.
  void request(bool finish) {
    std::unique_lock lock(mutex_);
    const std::uint64_t number = ++requested_;
    finishing_ |= finish;
    changed_.notify_all();
    changed_.wait(lock, [&] { return served_ >= number; });
    if (failed_) std::rethrow_exception(error_);
  }

  [[nodiscard]] const live::Follower& follower() const { return follower_; }

 private:
  LiveOptions announcing(LiveOptions options) {
    options.limits.on_violation = [this, users = options.limits.on_violation] {
      verdict_ = Verdict::violation;
      if (users) users();
    };
    options.on_unknown = [this, users = options.on_unknown](const std::string& reason) {
      verdict_ = Verdict::unknown;
      if (users) users(reason);
    };
    return options;
  }

  /// The watch heeds one flag, so the user's is copied to it whenever progress is due.
  Options watched() {
    Options limits = options_.limits;
    limits.cancel = &cancelled_;
    limits.progress = [this](const Progress& /*of_one_window*/) {
      if (options_.limits.cancel != nullptr && *options_.limits.cancel) cancelled_ = true;
      if (options_.limits.progress) options_.limits.progress(follower_.progress());
    };
    return limits;
  }

  // Once the check has ended, calls are still taken, so that the recorder does not fill up.
  void work() {
    std::unique_lock lock(mutex_);
    while (!leaving_) {
      const std::uint64_t serving = requested_;
      const bool awaited = serving > served_;
      const bool last = finishing_;
      lock.unlock();
      try {
        const typed::Snapshot news = journal_.drain();
        if (!failed_ && !follower_.ended()) {
          with_threads(options_.limits.threads, [&] { check(news, awaited, last); });
          if (follower_.ended()) verdict_ = follower_.result().verdict;
        }
      } catch (...) {
        if (!failed_) error_ = std::current_exception();
        failed_ = true;
      }
      lock.lock();
      served_ = serving;
      changed_.notify_all();
      changed_.wait_for(lock, live::drain_interval,
                        [&] { return leaving_ || requested_ > served_; });
    }
  }

  void check(const typed::Snapshot& news, bool awaited, bool last) {
    if (options_.limits.cancel != nullptr && *options_.limits.cancel) cancelled_ = true;
    feed_.take(news, options_.window / 16 + 1, [&] {
      if (!charge_.set(feed_.calls().bytes())) follower_.stop(Limit::memory);
      if (!follower_.ended()) follower_.advance();
      return !follower_.ended();
    });
    if (follower_.ended()) return;
    if (const std::optional<Limit> limit = watch_.poll()) return follower_.stop(*limit);
    if (last) return follower_.finish();
    if (awaited || follower_.probe_is_due()) follower_.probe();
  }

  typed::Journal& journal_;
  std::shared_ptr<typed::SlotReader> slots_;
  std::shared_ptr<const Checker> checker_;
  std::atomic<Verdict> verdict_ = Verdict::linearizable;
  std::atomic<bool> cancelled_ = false;
  std::atomic<bool> failed_ = false;
  std::exception_ptr error_;  ///< set once, before `failed_`
  LiveOptions options_;
  Watch watch_;
  MemoryCharge charge_{watch_.memory()};
  live::RecorderFeed feed_;
  live::Follower follower_;

  std::mutex mutex_;  ///< for the members below
  std::condition_variable changed_;
  std::uint64_t requested_ = 0;
  std::uint64_t served_ = 0;
  bool finishing_ = false;
  bool leaving_ = false;
  std::thread thread_;
};

void LiveCheck::Deleter::operator()(Run* run) const { delete run; }

LiveCheck::LiveCheck(Recorder& recorder, std::string_view model, LiveOptions options)
    : LiveCheck(recorder, builtin_checker(model), std::move(options)) {}

LiveCheck::LiveCheck(Recorder& recorder, std::shared_ptr<const Checker> checker,
                     LiveOptions options) {
  start(recorder.journal_, recorded_slots(), std::move(checker), std::move(options));
}

LiveCheck::~LiveCheck() = default;

void LiveCheck::start(typed::Journal& journal, std::shared_ptr<typed::SlotReader> slots,
                      std::shared_ptr<const Checker> checker, LiveOptions options) {
  run_.reset(new Run(journal, std::move(slots), std::move(checker), std::move(options)));
}

Verdict LiveCheck::verdict() const { return run_->verdict(); }

void LiveCheck::catch_up() { run_->request(false); }

const Result& LiveCheck::finish() {
  run_->request(true);
  return run_->follower().result();
}

const BoundModel* LiveCheck::model() const {
  return run_->follower().ended() ? run_->follower().model().get() : nullptr;
}

}  // namespace plumbline
