#pragma once

// The interface through which the explorers drive an implementation.

#include <atomic>
#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <plumbline/ess.hpp>
#include <plumbline/value.hpp>

namespace plumbline::exploring {

/// One sequence, replay or concurrent history.
struct Scenario {
  std::string name;
  std::string correlation;
  ess::Specification specification;
};

struct Request {
  std::string command;
  std::string actor;  ///< empty if the specification names none
  Value input;        ///< an object; null for a call with no input document
  Value caller;       ///< the caller's attributes, if a guard reads them; otherwise null
  std::string correlation;
};

struct Event {
  std::string name;
  Value payload;
};

/// A refusal that the specification declares is an answer like any other, with `error` set.
struct Answer {
  std::string outcome;
  std::string error;
  std::vector<Event> events;
  std::string token;  ///< opaque; a later read that carries it must reflect this command
  Value response;
};

struct Query {
  std::string view;
  std::string token;  ///< empty for a read of whatever is current
  std::string correlation;
  /// For an eventual view this counts down from 8, and stays at 1 while the explorer polls on.
  unsigned attempts = 1;
};

/// Thrown by a target that does not offer what was asked. what() is the reason.
class Unsupported : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown, in a concurrent run, by a call that may or may not have taken effect.
class Indeterminate : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The implementation under test. Besides the two exceptions above, a Refusal from any member ends
/// the run, and any other std::exception is an error of the target.
class Target {
 public:
  Target() = default;
  Target(const Target&) = delete;
  Target& operator=(const Target&) = delete;
  virtual ~Target() = default;

  /// Must leave the implementation empty.
  virtual void begin(const Scenario& /*scenario*/) {}
  virtual void end(const Scenario& /*scenario*/) {}

  virtual Answer execute(const Request& request) = 0;
  /// The rows of a view, each an object.
  virtual std::vector<Value> query(const Query& /*query*/) {
    throw Unsupported("the target offers no views");
  }
  /// Makes the next call of the command take an external outcome.
  virtual void arrange(const std::string& /*command*/, const std::string& /*outcome*/) {
    throw Unsupported("the target arranges no external outcome");
  }
  /// Returns once new processes serve the same durable state.
  virtual void restart(const Scenario& /*scenario*/) {
    throw Unsupported("the target offers no restart");
  }
  /// Delivers the last event of this name once more.
  virtual void redeliver(const std::string& /*event*/) {
    throw Unsupported("the target offers no redelivery");
  }
  /// Starts a command in a concurrent run, and returns what completes it. The seeded schedule runs
  /// other calls between the two, so work that is split here can race without a thread.
  virtual std::function<Answer()> invoke(const Request& request) {
    return [this, request] { return execute(request); };
  }
};

/// Called once for each scenario.
using MakeTarget = std::function<std::unique_ptr<Target>()>;

struct ProcessOptions {
  std::vector<std::string> command;  ///< the program and its arguments; no shell reads them
  double timeout = 30;               ///< seconds for each answer
  /// Set it, from any thread or a signal handler, to stop waiting and kill the processes.
  const std::atomic<bool>* cancel = nullptr;
  /// Copies of the program that serve each scenario together. More than one suits an adapter that
  /// takes one request at a time, in front of a service that all the copies share.
  unsigned processes = 1;
  /// It is set when a process answers out of order, which shows that it runs calls at once.
  std::atomic<bool>* overtaken = nullptr;
};

/// Targets that speak ess-conformance-target/1 on their standard streams. A process serves one
/// scenario after another, and its group is killed when the last copy of the factory and of its
/// targets is gone. One that hangs, dies or breaks the protocol gives a Refusal (`target.*`).
MakeTarget process_targets(ProcessOptions options);

}  // namespace plumbline::exploring
