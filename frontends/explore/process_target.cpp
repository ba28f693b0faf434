// The client side of ess-conformance-target/1, with `restart` added.

#include <algorithm>
#include <map>
#include <mutex>
#include <utility>

#include <plumbline/explore/target.hpp>
#include <plumbline/refusal.hpp>

#include "child.hpp"

namespace plumbline::exploring {
namespace {

constexpr const char* protocol = "ess-conformance-target/1";
constexpr std::int64_t logical_epoch_milliseconds = 1'700'000'000'000;
constexpr std::size_t longest_reason = 4096;

/// A child that has shaken hands.
class Connection {
 public:
  Connection(const ProcessOptions& options, std::mutex& starting,
             const ess::Specification& specification)
      : child_(options, starting),
        limit_(static_cast<std::int64_t>(options.timeout * 1000)),
        overtaken_(options.overtaken) {
    const Value suite =
        Value::object({{"system", specification.ir()["system"]},
                       {"specification_version", "v" + to_json(specification.ir()["version"])},
                       {"suite_version", "explore"},
                       {"spec_digest", specification.digest()},
                       {"suite_digest", specification.digest()}});
    const Value greeting =
        call("handshake", {{"reads", Value::array({protocol})}, {"suite", suite}});
    require(greeting["speaks"] == protocol, std::string("`speaks` must be ") + protocol);
  }

  Value call(const char* operation, std::vector<Member> request) {
    return await(send(operation, std::move(request)));
  }

  /// Queues a request, and returns its id.
  std::uint64_t send(const char* operation, std::vector<Member> request) {
    const std::uint64_t id = next_id_++;
    in_flight_[id].what = std::string("`") + operation + "`";
    const Value message = Value::object({{"id", id},
                                         {"op", operation},
                                         {"limit_ms", limit_},
                                         {"request", Value::object(std::move(request))}});
    child_.queue(to_json(message) + "\n");
    return id;
  }

  /// Returns the `ok` of a request, or throws what its `target_error` stands for.
  Value await(std::uint64_t id) {
    receive(id);
    const Value answer = in_flight_.extract(id).mapped().answer;
    const Value& error = answer["target_error"];
    require(error.is_null() ? answer.find("ok") != nullptr : answer["ok"].is_null(),
            "it must have either `ok` or `target_error`");
    if (!error.is_null()) throw_target_error(error);
    return answer["ok"];
  }

  /// Waits until the target has finished the requests whose answers nobody has asked for.
  void drain() {
    for (const auto& [id, call] : in_flight_) receive(id);
    in_flight_.clear();
  }
  void flush() { child_.flush(); }

  void require(bool holds, const std::string& need) {
    if (!holds) child_.fail("not-an-answer", "gave a malformed answer to " + what_ + ": " + need);
  }

  void require_object(const Value& value, const std::string& name,
                      std::initializer_list<std::string_view> members) {
    require(value.is(Value::Type::object), name + " must be an object");
    for (const Member& member : value.members()) {
      if (std::find(members.begin(), members.end(), member.name) != members.end()) continue;
      require(false, name + " has the unknown member `" + member.name.substr(0, 64) + "`");
    }
  }

  /// A member of the type, which may be missing or null if it is optional.
  const Value& member(const Value& object, const std::string& name, Value::Type type,
                      bool optional = false) {
    const Value& value = object[name];
    if (value.is(type) || (optional && value.is_null())) return value;
    const char* kind = type == Value::Type::string  ? "a string"
                       : type == Value::Type::array ? "an array"
                                                    : "an object";
    require(false, "`" + name + "` must be " + kind);
    return value;
  }

  [[nodiscard]] bool usable() const { return child_.running() && in_flight_.empty(); }
  [[nodiscard]] std::size_t load() const { return in_flight_.size(); }
  [[nodiscard]] std::int64_t limit() const { return limit_; }

 private:
  struct Call {
    std::string what;
    Value answer;  ///< null until it has come
  };

  /// Reads answers, which may come in any order, until that of one request is among them.
  void receive(std::uint64_t id) {
    const Call& awaited = in_flight_.at(id);
    for (what_ = awaited.what; awaited.answer.is_null();) {
      const std::string line = child_.read_line(what_);
      Value answer;
      try {
        answer = parse_json(line);
      } catch (const Refusal&) {
        child_.fail("not-json", "answered " + what_ +
                                    " with a line that is not UTF-8 JSON with distinct keys; "
                                    "anything but answers belongs on standard error");
      }
      require_object(answer, "the line", {"id", "ok", "target_error"});
      const auto call = in_flight_.find(answer["id"].integer());
      if (call == in_flight_.end() || answer["id"] != call->first ||
          !call->second.answer.is_null()) {
        child_.fail("wrong-id", "did not answer " + what_ + " with its id, " + std::to_string(id));
      }
      if (call->first < last_answered_ && overtaken_ != nullptr) *overtaken_ = true;
      last_answered_ = call->first;
      call->second.answer = std::move(answer);
    }
  }

  [[noreturn]] void throw_target_error(const Value& error) {
    const auto text = [&](const char* name) {
      return member(error, name, Value::Type::string).text().substr(0, longest_reason);
    };
    const std::string kind = text("kind");
    if (kind == "unsupported") throw Unsupported(text("why"));
    if (kind == "not_granted") throw std::runtime_error("the actor is not granted the command");
    require(kind == "unavailable", "`kind` must be unsupported, unavailable or not_granted");
    throw std::runtime_error(text("detail"));
  }

  Child child_;
  std::int64_t limit_;
  std::atomic<bool>* overtaken_;
  std::uint64_t next_id_ = 0;
  std::uint64_t last_answered_ = 0;
  std::map<std::uint64_t, Call> in_flight_;
  std::string what_;  ///< the operation at hand
};

/// The processes that are between scenarios.
struct ProcessPool {
  ProcessOptions options;
  std::mutex mutex;
  std::vector<std::unique_ptr<Connection>> idle;
};

Value text_or_null(const std::string& text) { return text.empty() ? Value() : Value(text); }

/// invoke() sends a command without waiting, so the calls of a concurrent run are in flight
/// together. Calls from several threads take turns.
class ProcessTarget : public Target {
  using Type = Value::Type;

 public:
  explicit ProcessTarget(std::shared_ptr<ProcessPool> pool) : pool_(std::move(pool)) {}

  ~ProcessTarget() override {
    const std::lock_guard lock(pool_->mutex);
    for (std::unique_ptr<Connection>& connection : connections_) {
      if (connection && connection->usable()) pool_->idle.push_back(std::move(connection));
    }
  }

  void begin(const Scenario& scenario) override {
    connections_.resize(pool_->options.processes);
    for (std::unique_ptr<Connection>& connection : connections_) {
      if (const std::lock_guard lock(pool_->mutex); !pool_->idle.empty()) {
        connection = std::move(pool_->idle.back());
        pool_->idle.pop_back();
      }
      if (!connection) {
        connection =
            std::make_unique<Connection>(pool_->options, pool_->mutex, scenario.specification);
      }
    }
    correlation_ = scenario.correlation;
    tell_all("begin_scenario", scenario);
  }

  void end(const Scenario& scenario) override { tell_all("end_scenario", scenario); }

  void restart(const Scenario& scenario) override { tell("restart", {"scenario", scenario.name}); }

  void redeliver(const std::string& event) override { tell("redeliver_event", {"event", event}); }

  void arrange(const std::string& command, const std::string& outcome) override {
    tell("configure_external_outcome",
         {"force", Value::object({{"command", command}, {"outcome", outcome}})});
  }

  Answer execute(const Request& request) override { return invoke(request)(); }

  std::function<Answer()> invoke(const Request& request) override {
    const std::lock_guard lock(mutex_);
    std::vector<Member> members = {{"command", request.command},
                                   {"actor", text_or_null(request.actor)},
                                   {"caller", request.caller},
                                   {"correlation", request.correlation}};
    if (!request.input.is_null()) members.push_back({"input", request.input});
    Connection& peer = least_busy();
    const std::uint64_t id =
        peer.send(request.input.is_null() ? "execute_command_without_input" : "execute_command",
                  std::move(members));
    return [this, &peer, id, command = request.command] {
      const std::lock_guard waiting(mutex_);
      return read_answer(peer, await(peer, id), command);
    };
  }

  std::vector<Value> query(const Query& query) override {
    const std::lock_guard lock(mutex_);
    Connection& peer = least_busy();
    Value consistency =
        Value::object({{"consistency", query.token.empty() ? "current" : "at_least"}});
    if (!query.token.empty()) consistency.put("token", query.token);
    const Value ok = await(
        peer, peer.send("query_view", {{"view", query.view},
                                       {"params", Value::object()},
                                       {"consistency", consistency},
                                       {"correlation", query.correlation},
                                       {"deadline", logical_epoch_milliseconds + peer.limit()}}));
    peer.require_object(ok, "`ok`", {"rows", "total"});
    const std::span<const Value> rows = peer.member(ok, "rows", Type::array).items();
    peer.require(std::all_of(rows.begin(), rows.end(),
                             [](const Value& row) { return row.is(Type::object); }),
                 "each row must be an object");
    return {rows.begin(), rows.end()};
  }

 private:
  Connection& least_busy() {
    return **std::ranges::min_element(connections_, {}, &Connection::load);
  }

  /// Whatever is queued for any process goes out first, so that it all arrives at once.
  Value await(Connection& peer, std::uint64_t id) {
    for (const std::unique_ptr<Connection>& connection : connections_) connection->flush();
    return peer.await(id);
  }

  static Answer read_answer(Connection& peer, const Value& ok, const std::string& command) {
    peer.require_object(ok, "`ok`",
                        {"outcome", "error", "consistency", "direct_events", "response"});

    Answer answer{.token = peer.member(ok, "consistency", Type::string, true).text(),
                  .response = ok["response"]};
    if (const Value& outcome = peer.member(ok, "outcome", Type::object, true); !outcome.is_null()) {
      answer.outcome = peer.member(outcome, "outcome", Type::string).text();
      const std::string& answered = peer.member(outcome, "command", Type::string).text();
      if (answered != command) answer.outcome.insert(0, answered + "/");
    }
    if (const Value& error = peer.member(ok, "error", Type::object, true); !error.is_null()) {
      answer.error = peer.member(error, "error", Type::string).text();
    }
    for (const Value& event : peer.member(ok, "direct_events", Type::array, true).items()) {
      peer.require_object(event, "an event", {"event", "payload", "correlation", "sequence"});
      answer.events.push_back({peer.member(event, "event", Type::string).text(),
                               peer.member(event, "payload", Type::object, true)});
    }
    return answer;
  }

  void tell_all(const char* operation, const Scenario& scenario) {
    for (const std::unique_ptr<Connection>& connection : connections_) connection->drain();
    for (const std::unique_ptr<Connection>& connection : connections_) {
      connection->call(operation, {{"scenario", scenario.name}, {"correlation", correlation_}});
    }
  }

  void tell(const char* operation, Member argument) {
    const std::lock_guard lock(mutex_);
    Connection& peer = *connections_.front();
    await(peer, peer.send(operation, {std::move(argument), {"correlation", correlation_}}));
  }

  std::shared_ptr<ProcessPool> pool_;
  std::mutex mutex_;
  std::vector<std::unique_ptr<Connection>> connections_;
  std::string correlation_;
};

}  // namespace

MakeTarget process_targets(ProcessOptions options) {
  if (options.command.empty()) throw Refusal("explore.options", "the target's command is empty");
  if (!(options.timeout > 0 && options.timeout <= 3600)) {
    throw Refusal("explore.options", "the target's timeout must be above 0 and at most 3600 s");
  }
  if (options.processes == 0)
    throw Refusal("explore.options", "a target needs at least one process");
  const auto pool = std::make_shared<ProcessPool>();
  pool->options = std::move(options);
  return [pool] { return std::make_unique<ProcessTarget>(pool); };
}

}  // namespace plumbline::exploring
