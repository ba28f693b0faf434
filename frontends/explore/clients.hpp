#pragma once

// Sends the calls of a concurrent run, and records them as a history.

#include <atomic>
#include <cstdint>
#include <functional>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include <plumbline/recorder.hpp>

#include "draw.hpp"

namespace plumbline::exploring {

/// What a client is to do: send a command, or read a view.
struct Task {
  Move move;
  const ViewPlan* view = nullptr;
};

/// What becomes of a call's answer.
enum class Delivery : std::uint8_t {
  answered,
  delayed,     ///< the call is executed, and its answer comes too late
  unanswered,  ///< the call is never completed
};

/// A call between its invocation and its completion.
struct CallInFlight {
  const Task* task;
  std::size_t client;
  Recorder::Pending pending;
  std::string correlation;
  std::string token;  ///< what the client held when it invoked a read
  std::function<Answer()> complete;
  Delivery delivery = Delivery::answered;
  bool is_retry = false;
  bool ambiguous = false;  ///< its input is not recorded, nor the events that would give that away
};

/// What a retry repeats.
struct Attempt {
  const Task* task;
  std::string correlation;
  Instant invoked;
};

/// The clients of one concurrent history, whose calls to a target it records. Different clients may
/// be driven from different threads. An error of the target is thrown as a Refusal.
class Clients {
 public:
  /// What the target does not support, and what is injected, goes into `result`.
  Clients(const Plan& plan, Target& target, std::size_t count, Value now,
          ConcurrentExploration& result);

  CallInFlight invoke(std::size_t client, const Task& task, const Attempt* original = nullptr);
  /// Returns the answer to a command, if it gave one.
  std::optional<Answer> complete(CallInFlight flight);
  void redeliver(const std::string& event);

  [[nodiscard]] std::size_t size() const { return clients_.size(); }
  [[nodiscard]] History history(std::uint64_t seed) const;

 private:
  template <class Call>
  bool attempt(CallInFlight& flight, const Call& call);
  void read(CallInFlight& flight);
  void record(CallInFlight& flight, const Answer& answer);

  const Plan& plan_;
  Target& target_;
  Value now_;
  Recorder recorder_;
  std::vector<Recorder::Client> clients_;
  std::vector<std::string> tokens_;
  std::atomic<std::uint64_t> invoked_ = 0;
  std::mutex result_mutex_;
  ConcurrentExploration& result_;
  std::vector<std::pair<Instant, std::string>> late_subjects_;  ///< of delayed creations
};

/// The outcome of an answer if it creates a row; otherwise null.
const ess::Outcome* creation_in(const ess::Command& command, const Answer& answer);

/// Draws a seed's calls, runs them on a new target and returns what was recorded.
History record_history(const Plan& plan, const Concurrency& concurrency,
                       const MakeTarget& make_target, std::uint64_t seed,
                       ConcurrentExploration& result, std::set<std::string>& exhausted);

}  // namespace plumbline::exploring
