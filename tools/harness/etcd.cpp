// Clients read, write and compare-and-set in a three-member etcd while its members are paused and
// killed, and the built-in cas-register checks what they saw.
//
//   etcd_harness linearizable|serializable FAULTS [HISTORY-FILE]
//
// The run ends after that many faults, or at its first violation. Exits as `plumbline check` does.

#include <iostream>
#include <random>
#include <string>
#include <thread>

#include <plumbline/plumbline.hpp>

#include "etcd_cluster.hpp"

namespace {

using namespace std::chrono_literals;
using plumbline::Value;

constexpr int clients = 9;
constexpr int keys = 2;
constexpr auto patience = 250ms;

/// The gateway wants base64, and any eight digits are that.
std::string encoded(std::int64_t number) { return '"' + std::to_string(10'000'000 + number) + '"'; }
Value decoded(const Value& text) { return std::stoi(text.text()) - 10'000'000; }

void run_client(const std::stop_token& stop, const EtcdCluster& etcd, plumbline::Recorder& recorder,
                int id, bool serializable) {
  auto client = recorder.client(id);
  std::mt19937 random(id);
  const auto pick = [&](int count) { return static_cast<int>(random() % count); };
  const auto post = [&](const std::string& method, const std::string& json) {
    return etcd.post(id % EtcdCluster::members, method, json, patience);
  };

  // No value is written twice, or the many writes that time out could explain any read.
  Value last_seen[keys];
  for (int value = id + 1; !stop.stop_requested(); value += clients) {
    std::this_thread::sleep_for(20ms);
    const int key = pick(keys);
    const std::string key_field = "\"key\":" + encoded(key);
    const std::string put = "{" + key_field + ",\"value\":" + encoded(value) + "}";
    if (const int dice = pick(4); dice < 2) {
      auto call = client.invoke("read", nullptr, key);
      const auto reply =
          post("range", "{" + key_field + (serializable ? ",\"serializable\":true}" : "}"));
      if (reply.body) {
        const auto found = (*reply.body)["kvs"].items();
        call.ok(last_seen[key] = found.empty() ? Value() : decoded(found[0]["value"]));
      }
    } else if (dice == 2 || last_seen[key].is_null()) {
      auto call = client.invoke("write", value, key);
      const auto reply = post("put", put);
      if (reply.body) call.ok();
      if (!reply.sent) call.failed();
    } else {
      const std::int64_t expected = last_seen[key].integer();
      auto call = client.invoke("cas", Value::array({expected, value}), key);
      const auto reply =
          post("txn", R"({"compare":[{"target":"VALUE",)" + key_field + R"(,"value":)" +
                          encoded(expected) + R"(}],"success":[{"requestPut":)" + put + "}]}");
      if (reply.body && (*reply.body)["succeeded"].boolean()) {
        call.ok();
      } else if (reply.body || !reply.sent) {
        call.failed();
      }
    }  // A call that timed out is dropped, which makes it indeterminate.
  }
}

void await_members(const EtcdCluster& etcd) {
  const auto deadline = std::chrono::steady_clock::now() + 90s;
  for (int member = 0; member < EtcdCluster::members; ++member) {
    while (!etcd.post(member, "range", "{\"key\":" + encoded(0) + "}", 1s).body) {
      if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("etcd is not up");
      std::this_thread::sleep_for(50ms);
    }
  }
}

/// Every third fault is a crash, and the others are pauses.
void inject_fault(EtcdCluster& etcd, plumbline::Recorder& recorder, int fault) {
  const int member = (fault + fault / 3) % EtcdCluster::members;
  const bool crash = fault % 3 == 2;
  std::this_thread::sleep_for(200ms);
  recorder.nemesis(crash ? "kill" : "pause", member);
  crash ? etcd.kill(member) : etcd.pause(member);
  std::this_thread::sleep_for(900ms);
  recorder.nemesis(crash ? "restart" : "resume", member);
  crash ? etcd.start(member) : etcd.resume(member);
  await_members(etcd);
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string reads = argc == 3 || argc == 4 ? argv[1] : "";
  const int faults = reads.empty() ? 0 : std::atoi(argv[2]);
  if ((reads != "linearizable" && reads != "serializable") || faults <= 0) {
    throw std::runtime_error("usage: etcd_harness linearizable|serializable FAULTS [FILE]");
  }

  EtcdCluster etcd(ETCD_PROGRAM);
  for (int member = 0; member < EtcdCluster::members; ++member) etcd.start(member);
  await_members(etcd);

  plumbline::Recorder recorder;
  std::vector<std::jthread> running;
  running.reserve(clients);
  for (int id = 0; id < clients; ++id) {
    running.emplace_back(run_client, std::cref(etcd), std::ref(recorder), id,
                         reads == "serializable");
  }

  // The history so far can be checked while the clients go on.
  const auto check = [&] {
    return plumbline::check("cas-register", recorder.history(), {.timeout = 30});
  };
  for (int fault = 0; fault < faults && check().verdict != plumbline::Verdict::violation; ++fault) {
    inject_fault(etcd, recorder, fault);
  }
  running.clear();

  if (argc == 4) plumbline::save_history(argv[3], recorder.history());
  const plumbline::Result result = check();
  std::cout << result;
  return plumbline::exit_status(result);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
