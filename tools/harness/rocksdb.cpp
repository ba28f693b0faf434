// Threads get, put and compare-and-set in RocksDB, and a model of our own checks what they saw.
//
//   rocksdb_harness transactions|read-then-write CALLS [HISTORY-FILE]
//
// Exits as `plumbline check` does. The saved file is a history for `--model cas-register`.

#include <iostream>
#include <memory>
#include <optional>
#include <random>
#include <string>
#include <thread>
#include <vector>

#include <rocksdb/utilities/transaction_db.h>

#include <plumbline/plumbline.hpp>

namespace {

constexpr int threads = 8;
constexpr int keys = 4;

/// Each key holds a number; 0 stands for none.
struct Registers {
  static constexpr auto name = "registers";
  enum class Kind { get, put, cas };
  struct Input {
    Kind kind;
    int key;
    long value = 0;
    long expected = 0;
  };
  using State = long;
  using Output = long;  // what a get found

  State initial() const { return 0; }
  plumbline::Next<State> step(State held, const Input& in, const Output* found) const {
    if (in.kind == Kind::get) return plumbline::legal_if(!found || *found == held, held);
    return plumbline::legal_if(in.kind == Kind::put || in.expected == held, in.value);
  }

  int key(const Input& in) const { return in.key; }
  bool read_only(const Input& in) const { return in.kind == Kind::get; }
  bool overwrites(const Input& in) const { return in.kind == Kind::put; }
  std::optional<State> needs(const Input& in, const Output* found) const {
    if (in.kind == Kind::cas) return in.expected;
    if (in.kind == Kind::get && found) return *found;
    return std::nullopt;
  }

  plumbline::Spelling spell(const Input& in, const Output* found) const {
    const auto value = [](long number) { return number ? plumbline::Value(number) : nullptr; };
    if (in.kind == Kind::get) return {"read", value(found ? *found : 0)};
    if (in.kind == Kind::put) return {"write", in.value};
    return {"cas", plumbline::Value::array({value(in.expected), in.value})};
  }
};

using Recorder = plumbline::RecorderOf<Registers>;

long number(const std::string& text) { return text.empty() ? 0 : std::stol(text); }

/// Gives Aborted if the key holds another value.
rocksdb::Status compare_and_set(rocksdb::TransactionDB& db, const Registers::Input& in,
                                bool transactions) {
  const std::string key = std::to_string(in.key);
  const std::unique_ptr<rocksdb::Transaction> txn(transactions ? db.BeginTransaction({}) : nullptr);
  std::string held;
  rocksdb::Status status = txn ? txn->GetForUpdate({}, key, &held) : db.Get({}, key, &held);
  if (!status.ok() && !status.IsNotFound()) return status;
  if (number(held) != in.expected) return rocksdb::Status::Aborted();
  if (!txn) return db.Put({}, key, std::to_string(in.value));
  status = txn->Put(key, std::to_string(in.value));
  return status.ok() ? txn->Commit() : status;
}

void run_client(rocksdb::TransactionDB& db, Recorder::Client client, int id, long calls,
                bool transactions) {
  using enum Registers::Kind;
  std::mt19937 random(id);
  long last_seen[keys] = {};
  for (long fresh = id + 1; fresh <= calls; fresh += threads) {
    const int key = static_cast<int>(random() % keys);
    const unsigned dice = random() % 10;
    if (dice < 4) {
      std::string held;
      auto call = client.invoke({get, key});
      const rocksdb::Status status = db.Get({}, std::to_string(key), &held);
      if (status.ok() || status.IsNotFound()) call.ok(last_seen[key] = number(held));
      continue;
    }
    const Registers::Input input = dice < 5 ? Registers::Input{put, key, fresh}
                                            : Registers::Input{cas, key, fresh, last_seen[key]};
    auto call = client.invoke(input);
    const rocksdb::Status status = input.kind == put
                                       ? db.Put({}, std::to_string(key), std::to_string(fresh))
                                       : compare_and_set(db, input, transactions);
    if (status.ok()) {
      call.ok(0);
      last_seen[key] = fresh;
    } else if (status.IsAborted()) {
      call.failed();
    }  // After any other error the call is dropped, which makes it indeterminate.
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string mode = argc == 3 || argc == 4 ? argv[1] : "";
  const long calls = mode.empty() ? 0 : std::atol(argv[2]);
  if ((mode != "transactions" && mode != "read-then-write") || calls <= 0) {
    throw std::runtime_error("usage: rocksdb_harness transactions|read-then-write CALLS [FILE]");
  }

  const std::unique_ptr<rocksdb::Env> memory(rocksdb::NewMemEnv(rocksdb::Env::Default()));
  rocksdb::Options options;
  options.create_if_missing = true;
  options.env = memory.get();
  rocksdb::TransactionDB* opened = nullptr;
  const rocksdb::Status status = rocksdb::TransactionDB::Open(options, {}, "/db", &opened);
  if (!status.ok()) throw std::runtime_error(status.ToString());
  const std::unique_ptr<rocksdb::TransactionDB> db(opened);

  Recorder recorder;
  std::vector<std::jthread> clients;
  clients.reserve(threads);
  for (int id = 0; id < threads; ++id) {
    clients.emplace_back(run_client, std::ref(*db), recorder.client(), id, calls,
                         mode == "transactions");
  }
  clients.clear();

  const auto history = recorder.history();
  if (argc == 4) plumbline::save_history(argv[3], plumbline::to_history(Registers{}, history));
  const plumbline::Result result = plumbline::check(Registers{}, history, {.timeout = 60});
  std::cout << result;
  return plumbline::exit_status(result);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
