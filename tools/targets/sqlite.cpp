// The library of corpus/library on SQLite, as a target for `plumbline explore`:
//
//   sqlite_target DATABASE process-counter|stored-counter
//
// With `process-counter` the next barcode is known only to the process: a fault that nothing but a
// restart shows. To restart, it replaces itself with a new process image on the same database.

#include <cstdio>
#include <iostream>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include <sqlite3.h>
#include <unistd.h>

#include <plumbline/value.hpp>

namespace {

using plumbline::Value;

constexpr const char* domain = "library.lending.";

class Database {
 public:
  explicit Database(const char* path) {
    sqlite3* opened = nullptr;
    const int status = sqlite3_open(path, &opened);
    handle_.reset(opened);
    require(status == SQLITE_OK);
  }

  /// Runs a statement with text parameters, and returns its rows as objects of texts.
  std::vector<Value> run(const char* sql, const std::vector<std::string>& parameters = {}) {
    sqlite3_stmt* prepared = nullptr;
    require(sqlite3_prepare_v2(handle_.get(), sql, -1, &prepared, nullptr) == SQLITE_OK);
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner(prepared, sqlite3_finalize);
    int position = 0;
    for (const std::string& text : parameters) {
      sqlite3_bind_text64(prepared, ++position, text.data(), text.size(), nullptr, SQLITE_UTF8);
    }
    std::vector<Value> rows;
    int status = 0;
    while ((status = sqlite3_step(prepared)) == SQLITE_ROW) {
      Value& row = rows.emplace_back();
      for (int i = 0; i < sqlite3_column_count(prepared); ++i) {
        row.put(sqlite3_column_name(prepared, i),
                reinterpret_cast<const char*>(sqlite3_column_text(prepared, i)));
      }
    }
    require(status == SQLITE_DONE);
    return rows;
  }

 private:
  void require(bool holds) {
    if (!holds) throw std::runtime_error(sqlite3_errmsg(handle_.get()));
  }

  std::unique_ptr<sqlite3, int (*)(sqlite3*)> handle_{nullptr, sqlite3_close};
};

class Library {
 public:
  Library(const char* path, bool stored_counter) : database_(path) {
    database_.run("PRAGMA synchronous = OFF");
    database_.run(
        "CREATE TABLE IF NOT EXISTS copies (barcode TEXT PRIMARY KEY, title TEXT, state TEXT)");
    if (stored_counter) issued_ = database_.run("SELECT barcode FROM copies").size();
  }

  void clear() {
    database_.run("DELETE FROM copies");
    issued_ = 0;
  }

  Value execute(const std::string& command, const Value& input) {
    command_ = command;
    const std::string name = command.substr(command.rfind('.') + 1);
    if (name == "AddCopy") {
      const std::string barcode = "copy-" + std::to_string(++issued_);
      database_.run("INSERT OR REPLACE INTO copies VALUES (?, ?, 'Shelved')",
                    {barcode, input["title"].text()});
      return accept("added", "CopyAdded", barcode);
    }
    if (name == "Borrow" && input["days"].integer() > 28) return refuse("too-long", "LoanTooLong");
    const std::string& barcode = input["barcode"].text();
    if (database_.run("SELECT state FROM copies WHERE barcode = ?", {barcode}).empty()) {
      return refuse("no-such-copy", "NoSuchCopy");
    }
    if (name == "Return") {
      return move(barcode, "Lent", "Shelved") ? accept("returned", "CopyReturned", barcode)
                                              : refuse("not-lent", "NotLent");
    }
    if (!move(barcode, "Shelved", name == "Borrow" ? "Lent" : "Withdrawn")) {
      return refuse("unavailable", "NotOnShelf");
    }
    return name == "Borrow" ? accept("lent", "CopyLent", barcode)
                            : accept("withdrawn", "CopyWithdrawn", barcode);
  }

  Value query(const std::string& view) {
    const char* sql = view.ends_with(".OnLoan")
                          ? "SELECT barcode FROM copies WHERE state = 'Lent'"
                          : "SELECT barcode, title FROM copies WHERE state != 'Withdrawn'";
    return Value::object({{"rows", Value::array(database_.run(sql))}});
  }

 private:
  bool move(const std::string& barcode, const std::string& from, const std::string& to) {
    const char* sql = "UPDATE copies SET state = ? WHERE barcode = ? AND state = ? RETURNING state";
    return !database_.run(sql, {to, barcode, from}).empty();
  }

  [[nodiscard]] Value answer(const char* outcome, const plumbline::Member& rest) const {
    return Value::object(
        {{"outcome", Value::object({{"command", command_}, {"outcome", outcome}})}, rest});
  }

  [[nodiscard]] Value accept(const char* outcome, const std::string& event,
                             const std::string& barcode) const {
    const Value published = Value::object(
        {{"event", domain + event}, {"payload", Value::object({{"barcode", barcode}})}});
    return answer(outcome, {"direct_events", Value::array({published})});
  }

  [[nodiscard]] Value refuse(const char* outcome, const std::string& error) const {
    return answer(
        outcome,
        {"error", Value::object({{"error", domain + error}, {"fields", Value::object()}})});
  }

  Database database_;
  std::size_t issued_ = 0;
  std::string command_;
};

plumbline::Member serve(Library& library, const std::string& op, const Value& request) {
  if (op == "handshake") {
    const Value implementation = Value::object({{"name", "sqlite"}, {"version", SQLITE_VERSION}});
    return {"ok", Value::object({{"speaks", "ess-conformance-target/1"},
                                 {"implementation", implementation}})};
  }
  if (op == "execute_command") {
    return {"ok", library.execute(request["command"].text(), request["input"])};
  }
  if (op == "query_view") return {"ok", library.query(request["view"].text())};
  if (op == "begin_scenario") library.clear();
  if (op == "begin_scenario" || op == "end_scenario" || op == "restart") return {"ok", nullptr};
  return {
      "target_error",
      Value::object({{"kind", "unsupported"}, {"observation", op}, {"why", "it is not offered"}})};
}

/// Returns true when a restart has been acknowledged, and false at the end of the input.
bool serve_until_restart(const char* path, bool stored_counter) {
  Library library(path, stored_counter);
  for (std::string line; std::getline(std::cin, line);) {
    const Value message = plumbline::parse_json(line);
    const plumbline::Member reply = serve(library, message["op"].text(), message["request"]);
    std::cout << to_json(Value::object({{"id", message["id"]}, reply})) << '\n' << std::flush;
    // The next request stays in the pipe, for the new image to read.
    if (message["op"] == "restart") return true;
  }
  return false;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::string counter = argc == 3 ? argv[2] : "";
  if (counter != "process-counter" && counter != "stored-counter") {
    throw std::runtime_error("usage: sqlite_target DATABASE process-counter|stored-counter");
  }
  if (!serve_until_restart(argv[1], counter == "stored-counter")) return 0;
  execv("/proc/self/exe", argv);
  std::perror("cannot restart");
  return 1;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 2;
}
