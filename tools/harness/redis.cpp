// A soak test. Clients use Redis as a log or as a revisioned store, while it is paused three times
// in every 100,000 calls. The built-in model of that name checks what they see as they go, and the
// run ends at the first violation.
//
//   redis_harness log|revisioned-kv primary|stale-replica CALLS [HISTORY-FILE]
//
// Calls time out during a pause and take effect after it. With `stale-replica`, one client ends by
// reading from a replica that has been cut off. With a file, the whole history is kept for it, and
// checked at the end. Exits as `plumbline check` does.

#include <algorithm>
#include <future>
#include <iostream>
#include <optional>
#include <random>
#include <string>
#include <vector>

#include <plumbline/live.hpp>
#include <plumbline/plumbline.hpp>

#include "redis_server.hpp"

namespace {

using namespace std::chrono_literals;
using plumbline::Value;

constexpr long clients = 32;
constexpr auto patience = 200ms;
constexpr auto pause_length = 300ms;
constexpr long calls_a_round = 100'000;

/// A call as the model knows it, and the Lua script that makes it in one atomic step. The script
/// finds the input in `input`, and answers with the model's output as JSON.
struct Request {
  std::string operation;
  Value input;
  std::string script;
  bool only_reads = false;
};

/// One client's source of calls. No two calls of a run write the same value.
class Workload {
 public:
  explicit Workload(long client) : random_(client), fresh_(client) {}

  Request log_request() {
    if (below(10) < 6) {
      return {"append", fresh_ += clients, "return redis.call('RPUSH', 'log', input) - 1"};
    }
    return {"read", std::max(0L, length_ - below(below(5) == 0 ? 500 : 20)), R"(
      local records = redis.call('LRANGE', 'log', input, input + 3)
      return string.format('{"records":[%s],"length":%d}',
                           table.concat(records, ','), redis.call('LLEN', 'log')))",
            true};
  }

  Request store_request() {
    const long key = below(keys);
    const long dice = below(20);
    Value input = Value::object({{"key", key}});
    if (dice < 9) {
      if (dice < 2) input.put("end", key + 1 + below(5));
      return {dice < 2 ? "range" : "get", input, std::string(prelude) + read_rows, true};
    }
    if (dice == 9) return {"delete", input, change_if("last > 0")};
    input.put("value", fresh_ += clients);
    if (dice < 16) return {"put", input, change_if("true")};
    input.put("expect", changed_at_[key]);
    return {"cas", input, change_if("last == input.expect")};
  }

  /// Later reads go near the end of the log, and a cas expects the last revision that was seen.
  void learn(const Value& output) {
    length_ = std::max<long>({length_, output.integer(), output["length"].integer()});
    for (const Value& row : output["rows"].items()) {
      changed_at_[row.items()[0].integer()] = row.items()[2].integer();
    }
  }

 private:
  static constexpr long keys = 10;
  static constexpr auto prelude = "local revision = 1 + (redis.call('GET', 'changes') or 0)";
  static constexpr auto read_rows = R"(
    local rows = {}
    for key = input.key, (input['end'] or input.key + 1) - 1 do
      rows[#rows + 1] = redis.call('HGET', 'rows', key) or nil
    end
    return string.format('{"rows":[%s],"revision":%d}', table.concat(rows, ','), revision))";

  /// `last` is the revision of the key's last change, or 0 if the key is absent.
  static std::string change_if(const std::string& condition) {
    return std::string(prelude) + R"(
      local row = redis.call('HGET', 'rows', input.key)
      local last = row and cjson.decode(row)[3] or 0
      local changed = )" +
           condition + R"(
      if changed then
        revision = 1 + redis.call('INCR', 'changes')
        if input.value then
          redis.call('HSET', 'rows', input.key, cjson.encode({input.key, input.value, revision}))
        else
          redis.call('HDEL', 'rows', input.key)
        end
      end
      return cjson.encode({changed = changed, revision = revision}))";
  }

  long below(long count) { return static_cast<long>(random_() % count); }

  std::mt19937 random_;
  long fresh_;
  long length_ = 0;
  std::int64_t changed_at_[keys] = {};
};

struct Run {
  bool log;
  bool stale;
  long calls;
  RedisServer primary{REDIS_PROGRAM};
  RedisServer replica{REDIS_PROGRAM};
  plumbline::Recorder recorder;
  std::optional<plumbline::LiveCheck> live;
};

void pause_primary(Run& run) {
  run.recorder.nemesis("pause");
  run.primary.process.pause();
  std::this_thread::sleep_for(pause_length);
  run.primary.process.resume();
  run.recorder.nemesis("resume");
}

/// Client 0 also injects the faults, so that they fall at the same shares of a run on any machine.
void run_client(Run& run, long id) {
  auto client = run.recorder.client(id);
  RedisConnection primary(run.primary.port, patience);
  RedisConnection replica(run.replica.port, patience);
  Workload workload(id);
  const long calls = (run.calls + clients - 1 - id) / clients;
  const long round = std::min(calls, calls_a_round / clients);
  for (long made = 0; made < calls && !(run.live && run.live->violated()); ++made) {
    const auto at_tenth = [&](long tenth) { return id == 0 && made % round == round * tenth / 10; };
    if (at_tenth(2) || at_tenth(4) || at_tenth(6)) pause_primary(run);
    if (run.stale && id == 0 && made == calls - round / 5) {
      run.recorder.nemesis("cut off the replica");
      run.replica.stop_following();
    }
    const Request request = run.log ? workload.log_request() : workload.store_request();
    const bool misrouted = run.stale && id == 0 && made >= calls - round / 10 && request.only_reads;
    auto call = client.invoke(request.operation, request.input);
    const auto answer = (misrouted ? replica : primary)
                            .ask({"EVAL", "local input = cjson.decode(ARGV[1]) " + request.script,
                                  "0", to_json(request.input)});
    if (!answer) continue;  // The call is dropped, which makes it indeterminate.
    const Value output = plumbline::parse_json(*answer);
    call.ok(output);
    workload.learn(output);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string model = argc == 4 || argc == 5 ? argv[1] : "";
  const std::string reads = model.empty() ? "" : argv[2];
  const long calls = model.empty() ? 0 : std::atol(argv[3]);
  if ((model != "log" && model != "revisioned-kv") ||
      (reads != "primary" && reads != "stale-replica") || calls <= 0) {
    throw std::runtime_error(
        "usage: redis_harness log|revisioned-kv primary|stale-replica CALLS [FILE]");
  }

  std::signal(SIGPIPE, SIG_IGN);
  Run run{.log = model == "log", .stale = reads == "stale-replica", .calls = calls};
  run.replica.follow(run.primary);
  if (argc == 4) run.live.emplace(run.recorder, model);
  std::vector<std::future<void>> running;
  running.reserve(clients);
  for (long id = 0; id < clients; ++id) {
    running.push_back(std::async(std::launch::async, run_client, std::ref(run), id));
  }
  for (std::future<void>& client : running) client.get();

  if (run.live) {
    std::cout << run.live->finish();
    return plumbline::exit_status(run.live->finish());
  }
  const plumbline::History history = run.recorder.history();
  plumbline::save_history(argv[4], history);
  const plumbline::Result result = plumbline::check(model, history, {.timeout = 60});
  std::cout << result << "checked in " << result.search_seconds + result.shrink_seconds << " s\n";
  return plumbline::exit_status(result);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
