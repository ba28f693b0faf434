#pragma once

// etcd's ranges and transactions as a model on cells, for the calls that etcd's robustness tests
// save. Nothing is known of a call that timed out: the engine finds where it took effect.

#include <algorithm>
#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include <plumbline/plumbline.hpp>

namespace etcd {

using Int = std::int64_t;
using plumbline::Value;

struct Row {
  std::string key, value;
  Int revision;
};

struct Operation {
  enum Kind { range, put, remove } kind;
  std::string key;
  std::string argument;  ///< a put's value, or a range's end, which is empty for one key
  Int limit;
};

/// A range alone is a transaction with no conditions, which may ask for an earlier revision.
struct Request {
  std::vector<std::pair<std::string, Int>> conditions;  ///< a key, and when it last changed
  std::vector<Operation> on_success, on_failure;
  Int at_revision = 0;
};

struct Response {
  struct Part {
    std::vector<Row> rows;
    Int count;  ///< of the keys in a range, or of those deleted
  };
  bool failed;
  std::vector<Part> parts;
  Int revision;
};

struct Model {
  static constexpr auto name = "etcd";
  using Input = Request;
  using Output = Response;

  plumbline::Cell<Int> revision{"revision", 1};
  plumbline::Table<std::string, std::string> value{"value"};
  plumbline::Table<std::string, Int> changed_at{"changed_at"};  // 0 for a key that is missing
  /// How many keys lie in each range that some call counts. Keeping this up to date, rather than
  /// counting in the read, lets the engine follow every step without knowing the state.
  plumbline::Table<std::pair<std::string, std::string>, Int> size{"size"};

  plumbline::Legal step(plumbline::Cells& cells, const Request& request,
                        const Response* seen) const {
    // The state holds no past revisions. Of a read of one, only the store's revision is checked.
    if (seen && request.at_revision != 0 && request.at_revision < seen->revision) {
      cells.expect(revision, seen->revision);
      return true;
    }
    const bool failed = std::ranges::any_of(request.conditions, [&](const auto& condition) {
      return cells.get(changed_at(condition.first)) != condition.second;
    });
    const std::vector<Operation>& operations = failed ? request.on_failure : request.on_success;
    if (seen && (seen->failed != failed || seen->parts.size() != operations.size())) return false;

    const auto next = cells.get(revision) + 1;
    for (std::size_t i = 0; i < operations.size(); ++i) {
      const auto& [kind, key, argument, limit] = operations[i];
      const bool exists = kind != Operation::range && cells.get(changed_at(key)) != 0;
      const bool removes = kind == Operation::remove && exists;
      if (kind == Operation::put || removes) {
        if (removes || !exists) resize(cells, key, removes ? -1 : 1);
        cells.set(revision, next);
        cells.set(value(key), argument);
        removes ? cells.set(changed_at(key), 0) : cells.set(changed_at(key), next);
      }
      if (!seen) continue;
      if (kind == Operation::range ? !lists(cells, operations[i], seen->parts[i])
                                   : seen->parts[i].count != (removes ? 1 : 0)) {
        return false;
      }
    }
    if (seen) cells.expect(revision, seen->revision);
    return !seen || request.at_revision <= seen->revision;
  }

  /// The answer has the range's first rows, up to its limit, and the count of them all.
  bool lists(plumbline::Cells& cells, const Operation& range, const Response::Part& seen) const {
    const std::string end = range.argument.empty() ? range.key + '\0' : range.argument;
    const Int listed = std::ssize(seen.rows);
    for (Int i = 0; i < listed; ++i) {
      const Row& row = seen.rows[i];
      if (row.key < range.key || row.key >= end || row.revision == 0) return false;
      if (i > 0 && row.key <= seen.rows[i - 1].key) return false;
      cells.expect(value(row.key), row.value);
      cells.expect(changed_at(row.key), row.revision);
    }
    if (listed != (range.limit > 0 ? std::min(range.limit, seen.count) : seen.count)) return false;
    const bool cut_short = listed < seen.count;
    if (cut_short) cells.expect(size({range.key, end}), seen.count);
    for (const std::string& key :
         cells.keys(changed_at, range.key, cut_short ? seen.rows.back().key : end)) {
      if (!std::ranges::binary_search(seen.rows, key, {}, &Row::key))
        cells.expect(changed_at(key), 0);
    }
    return true;
  }

  /// A key has come or gone.
  void resize(plumbline::Cells& cells, const std::string& key, int change) const {
    for (const auto& range : cells.keys(size, {}, {key + '\0', ""})) {
      if (key < range.second) cells.set(size(range), cells.get(size(range)) + change);
    }
  }

  [[nodiscard]] std::string describe_call(const Request& request, const Response* seen) const {
    std::string words;
    for (const auto& [key, at] : request.conditions) {
      words += "if " + key + " changed at " + std::to_string(at) + " ";
    }
    for (const auto& [kind, key, argument, limit] : request.on_success) {
      words += (kind == Operation::range ? "range "
                : kind == Operation::put ? "put "
                                         : "delete ") +
               key + " " + argument + " ";
    }
    return words + (seen ? "-> revision " + std::to_string(seen->revision) : "-> ?");
  }
};

inline std::string stored(const Value& value) {
  return value["Hash"].integer() != 0 ? "#" + to_json(value["Hash"]) : value["Value"].text();
}

inline Operation range_of(const Value& range) {
  return {Operation::range, range["Start"].text(), range["End"].text(), range["Limit"].integer()};
}

inline std::vector<Operation> operations_of(const Value& list) {
  std::vector<Operation> operations;
  for (const Value& each : list.items()) {
    const std::string& type = each["Type"].text();
    if (each["Put"]["LeaseID"].integer() != 0) throw std::runtime_error("the model has no leases");
    if (type == "range-operation") {
      operations.push_back(range_of(each["Range"]));
    } else if (type == "put-operation") {
      operations.push_back(
          {Operation::put, each["Put"]["Key"].text(), stored(each["Put"]["Value"]), 0});
    } else if (type == "delete-operation") {
      operations.push_back({Operation::remove, each["Delete"]["Key"].text(), "", 0});
    } else {
      throw std::runtime_error("the model has no operation `" + type + "`");
    }
  }
  return operations;
}

inline Response::Part part_of(const Value& result) {
  Response::Part part{{}, result["Count"].integer() + result["Deleted"].integer()};
  for (const Value& row : result["KVs"].items()) {
    part.rows.push_back({row["Key"].text(), stored(row["Value"]), row["ModRevision"].integer()});
  }
  return part;
}

/// Adds one line of an operations.json. Throws for a request that the model does not know.
inline void add_call(plumbline::HistoryOf<Model>& history, const Value& call) {
  const Value& input = call["Input"];
  const Value& output = call["Output"];
  Request request;
  Response response{output["Txn"]["Failure"].boolean(), {}, output["Revision"].integer()};
  if (input["Type"] == "range") {
    request.on_success = {range_of(input["Range"])};
    request.at_revision = input["Range"]["Revision"].integer();
    response.parts = {part_of(output["Range"])};
  } else if (input["Type"] == "txn") {
    for (const Value& test : input["Txn"]["Conditions"].items()) {
      request.conditions.emplace_back(test["Key"].text(), test["ExpectedRevision"].integer());
    }
    request.on_success = operations_of(input["Txn"]["OperationsOnSuccess"]);
    request.on_failure = operations_of(input["Txn"]["OperationsOnFailure"]);
    for (const Value& result : output["Txn"]["Results"].items())
      response.parts.push_back(part_of(result));
  } else {
    throw std::runtime_error("the model has no request of the type " + to_json(input["Type"]));
  }
  const Int client = call["ClientId"].integer();
  if (output["Error"].text().empty()) {
    history.add(client, request, response, {call["Call"].integer(), call["Return"].integer()});
  } else {
    history.add_indeterminate(client, request, call["Call"].integer());
  }
}

}  // namespace etcd
