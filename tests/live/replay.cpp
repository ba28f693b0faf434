#include "live/replay.hpp"

#include <algorithm>
#include <map>
#include <random>
#include <tuple>
#include <vector>

#include <plumbline/page.hpp>

#include "live/follower.hpp"

namespace plumbline::testing {
namespace {

class ReplayFeed final : public live::Feed {
 public:
  explicit ReplayFeed(const History& whole) : whole_(whole) {}

  History& calls() override { return calls_; }
  void keep(const std::vector<CallId>& kept) override {
    for (auto& [original, call] : in_flight_) call = live::id_among(kept, call);
  }

  void invoke(CallId original) {
    Call call = whole_.call(original);
    call.status = Status::unanswered;
    call.returned = never;
    in_flight_[original] = calls_.add(call);
  }
  void complete(CallId original) {
    const CallId call = in_flight_.extract(original).mapped();
    calls_.status[call] = whole_.status[original];
    calls_.returned[call] = whole_.returned[original];
    if (whole_.output[original] == absent) return;
    calls_.output[call] = calls_.values.intern(whole_.values.value(whole_.output[original]));
  }

 private:
  const History& whole_;
  History calls_;
  std::map<CallId, CallId> in_flight_;
};

}  // namespace

Followed follow(const Checker& checker, const History& history, std::size_t window,
                std::uint64_t seed) {
  std::vector<std::tuple<Instant, bool, CallId>> events;
  for (CallId call = 0; call < history.size(); ++call) {
    events.emplace_back(history.invoked[call], false, call);
    if (history.returned[call] != never) events.emplace_back(history.returned[call], true, call);
  }
  std::ranges::sort(events);

  Followed followed;
  const LiveOptions options{.window = window,
                            .on_drop = [&](const History&, CallId) { ++followed.dropped; }};
  Watch watch(options.limits);
  ReplayFeed feed(history);
  live::Follower follower(feed, checker, options, watch);
  std::mt19937_64 random(seed);
  for (const auto& [instant, completes, call] : events) {
    completes ? feed.complete(call) : feed.invoke(call);
    followed.most_kept = std::max(followed.most_kept, feed.calls().size());
    if (random() % 4 != 0) continue;
    follower.advance();
    if (!follower.ended() && random() % (window + 1) == 0) follower.probe();
    if (follower.ended()) break;
  }
  if (!follower.ended()) follower.finish();
  followed.result = follower.result();
  if (!followed.result && follower.model() && seed % 8 == 1) {
    followed.page = lanes_page(*follower.model(), followed.result);
  }
  return followed;
}

}  // namespace plumbline::testing
