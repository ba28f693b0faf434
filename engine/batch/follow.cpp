// Reads Jepsen events as they come, and hands their calls to a live check.

#include <atomic>
#include <new>
#include <optional>
#include <utility>

#include "batch.hpp"
#include "jepsen_calls.hpp"
#include "live/follower.hpp"
#include "readers.hpp"

namespace plumbline {
namespace {

/// A request to stop leaves the checks that are still to do this long, and then cancels them.
constexpr double seconds_of_grace = 2;

/// Leaves the reader once the check has ended.
struct FollowingEnded {};

class Following {
 public:
  Following(const FileCheck& check, LiveOptions live)
      : reading_(check.reading),
        checker_(check.checker),
        live_(with_limits(std::move(live), check.options)),
        watch_(watched()),
        calls_(reading_, watch_),
        follower_(calls_, *checker_, live_, watch_) {}

  CheckedFile run(const std::string& path) {
    bool stopped = false;
    try {
      stopped = read(path);
      checking([&] { follower_.finish(); });
    } catch (const FollowingEnded&) {
      // The follower has its result.
      stopped &= follower_.result().verdict != Verdict::violation;
    } catch (const Interrupted& interrupted) {
      follower_.stop(interrupted.limit());
    } catch (const std::bad_alloc&) {
      follower_.stop(Limit::memory);
    }
    CheckedFile file{.model = follower_.model(), .result = follower_.result()};
    if (stopped)
      file.result.notes.emplace_back(
          "The verdict is on the events that had come when the check was stopped.");
    file.timings = {watch_.elapsed_seconds() - checking_seconds_,
                    checking_seconds_ - file.result.shrink_seconds, file.result.shrink_seconds};
    return file;
  }

 private:
  static LiveOptions with_limits(LiveOptions live, const Options& limits) {
    live.limits = limits;
    return live;
  }

  Options watched() {
    Options limits = live_.limits;
    limits.cancel = &cancelled_;
    limits.progress = [this](const Progress& /*of_one_window*/) {
      const double now = watch_.elapsed_seconds();
      if (live_.limits.cancel == nullptr || !*live_.limits.cancel) wanted_at_ = now;
      if (now > wanted_at_ + seconds_of_grace) cancelled_ = true;
      if (live_.limits.progress) live_.limits.progress(follower_.progress());
    };
    return limits;
  }

  /// Returns whether it was stopped before the end of the input.
  bool read(const std::string& path) {
    InputFile file(path, InputFile::End::followed);
    Source source(file, watch_, Source::Pace::as_it_arrives);
    if (starts_ess_document(source)) {
      throw Refusal("history.unsupported-format",
                    "--follow reads Jepsen events, and this is an ess-history document");
    }
    // A finished file is checked only when a window is full, so that its report is always the same.
    source.between_bursts = [&] {
      if (file.awaits_writer() && follower_.probe_is_due()) checking([&] { follower_.probe(); });
    };
    source.stop = live_.limits.cancel;
    const auto commit = [&](const EventBatch& batch, const PieceStart& start) {
      if (batch.events.empty()) return;
      calls_.add(batch, start);
      if (calls_.events_waiting() > 2 * live_.window) calls_.close();
      checking([&] { follower_.advance(); });
    };
    read_events(source, {.commit = commit});
    // Most of a finished file may be unread, and the verdict on its beginning is not what was
    // asked.
    if (source.stopping() && !file.awaits_writer() && !source.exhausted()) {
      throw Interrupted(Limit::cancelled);
    }
    calls_.close();
    return source.stopping();
  }

  void checking(const std::function<void()>& work) {
    const double began = watch_.elapsed_seconds();
    work();
    checking_seconds_ += watch_.elapsed_seconds() - began;
    if (follower_.ended()) throw FollowingEnded();
  }

  ReadOptions reading_;
  std::shared_ptr<const Checker> checker_;
  LiveOptions live_;
  std::atomic<bool> cancelled_ = false;
  double wanted_at_ = 0;  ///< the last time at which nobody had asked it to stop
  double checking_seconds_ = 0;
  Watch watch_;
  JepsenCalls calls_;
  live::Follower follower_;
};

}  // namespace

CheckedFile follow_file(const std::string& path, const FileCheck& check, LiveOptions live) {
  const auto following = std::make_shared<Following>(check, std::move(live));
  CheckedFile file;
  with_threads(check.options.threads, [&] { file = following->run(path); });
  if (file.model) file.model = {following, file.model.get()};
  return file;
}

}  // namespace plumbline
