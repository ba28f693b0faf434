#include "targets.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "support/model_target.hpp"

namespace plumbline::testing {
namespace {

using exploring::Answer;
using exploring::Query;
using exploring::Request;
using exploring::Unsupported;

class Planted : public exploring::Target {
 public:
  Planted(std::string domain, std::string fault)
      : domain_(std::move(domain)), fault_(std::move(fault)) {}

 protected:
  [[nodiscard]] bool is(const char* fault) const { return fault_ == fault; }
  [[nodiscard]] std::string local(const std::string& name) const {
    return name.substr(domain_.size());
  }
  [[nodiscard]] Answer done(const char* outcome, const char* event, const Value& payload) const {
    return {outcome, "", {{domain_ + event, payload}}};
  }
  [[nodiscard]] Answer refused(const char* outcome, const char* error) const {
    return {outcome, domain_ + error};
  }
  Value* row_with(const char* field, const Value& identity) {
    const auto row = std::find_if(rows_.begin(), rows_.end(),
                                  [&](const Value& one) { return one[field] == identity; });
    return row == rows_.end() ? nullptr : &*row;
  }

  std::vector<Value> rows_;
  unsigned minted_ = 0;

 private:
  std::string domain_;
  std::string fault_;
};

class DeskTarget : public Planted {
 public:
  explicit DeskTarget(const std::string& fault) : Planted("explore.desk.", fault) {}

  Answer execute(const Request& request) override { return run(request, state_of(request)); }

  std::function<Answer()> invoke(const Request& request) override {
    return [this, request, state_at_invoke = state_of(request)] {
      Answer answer = run(request, is("lost-update") ? state_at_invoke : state_of(request));
      if (is("answer-lost") && ++calls_ % 3 == 0) throw exploring::Indeterminate("timed out");
      return answer;
    };
  }

  std::vector<Value> query(const Query& query) override {
    std::vector<Value> rows = rows_;
    if (local(query.view) == "OpenTickets") {
      std::erase_if(rows, [](const Value& row) { return row["state"] != "Open"; });
      return is("stale-read") ? std::exchange(last_open_, rows) : rows;
    }
    std::stable_sort(rows.begin(), rows.end(), [](const Value& a, const Value& b) {
      return a["items"].integer() > b["items"].integer();
    });
    if (is("view-cap-5") && rows.size() > 5) rows.resize(5);
    if (is("unsorted")) rows = rows_;
    return std::exchange(last_by_items_, rows);
  }

 private:
  std::string state_of(const Request& request) {
    const Value* ticket = row_with("ticket_id", request.input["ticket_id"]);
    return ticket == nullptr ? "" : (*ticket)["state"].text();
  }

  Answer open(const Value& items) {
    ++minted_;
    const Value id =
        minted_identity(is("fourth-create-reuses-first") && minted_ == 4 ? 1 : minted_);
    rows_.push_back(
        Value::object({{"ticket_id", id}, {"items", items}, {"priority", 0}, {"state", "Open"}}));
    return done("opened", "TicketOpened", rows_.back());
  }

  bool move(Value& ticket, bool allowed, const std::string& to) {
    const std::string id = ticket["ticket_id"].text();
    const bool returns = to == "Open" || visited_.contains(id + to);
    if (!allowed || (returns && ++returns_[id] == 3 && is("third-return-refused"))) return false;
    visited_.insert(id + to);
    ticket.put("state", to);
    return true;
  }

  Answer run(const Request& request, const std::string& state) {
    const std::string name = local(request.command);
    const Value& input = request.input;
    if (name == "Grade") {
      const std::int64_t score = input["score"].integer();
      if (score < 10) return refused("ungraded", "Ungradable");
      return score > 60 ? done("high", "GradedHigh", input) : done("low", "GradedLow", input);
    }
    if (input["items"].integer() < 0) {
      return refused(name == "Restock" ? "refused" : "rejected", "InvalidItems");
    }
    if (name == "OpenTicket") return open(input["items"]);
    Value& ticket = *row_with("ticket_id", input["ticket_id"]);
    if (name == "Restock") {
      ticket.put("items", input["items"]);
      return done("restocked", "TicketRestocked", input);
    }
    if (name == "HoldTicket") {
      const bool held = move(ticket, state == "Open", "Held");
      if (held || is("wrong-state-applies-sets")) ticket.put("priority", input["priority"]);
      if (held) return done("held", "TicketHeld", input);
    } else if (name == "ReleaseTicket") {
      if (move(ticket, state == "Held", "Open")) return done("released", "TicketReleased", input);
    } else if (is("close-unsupported")) {
      throw Unsupported("CloseTicket is not exposed");
    } else if (is("held-close-unsupported") && state == "Held") {
      throw Unsupported("release it first");
    } else if (move(ticket, state != "Closed", "Closed")) {
      return done("closed", "TicketClosed", input);
    }
    return refused("wrong-state", "TicketStateConflict");
  }

  std::vector<Value> last_open_;
  std::vector<Value> last_by_items_;
  std::set<std::string> visited_;
  std::map<std::string, int> returns_;
  unsigned calls_ = 0;
};

class LedgerTarget : public Planted {
 public:
  explicit LedgerTarget(const std::string& fault) : Planted("restart.ledger.", fault) {}

  Answer execute(const Request& request) override {
    rows_.push_back(Value::object(
        {{"entry_id", minted_identity(++minted_)}, {"amount", request.input["amount"]}}));
    Answer answer = done("recorded", "EntryRecorded", rows_.back());
    answer.token = std::to_string(rows_.size());
    return answer;
  }

  std::vector<Value> query(const Query& query) override {
    if (is("token") && query.token != std::to_string(rows_.size())) {
      throw std::runtime_error("the read lacks the last token");
    }
    return rows_;
  }

  void restart(const exploring::Scenario& scenario) override {
    if (is("no-restart")) Target::restart(scenario);
    if (is("restart-refused")) throw Unsupported("this deployment cannot be restarted");
    if (is("counter-reset") || is("volatile")) minted_ = 0;
    if (is("volatile")) rows_.clear();
  }
};

class KeysTarget : public Planted {
 public:
  explicit KeysTarget(const std::string& fault) : Planted("exploredraw.keys.", fault) {}

  Answer execute(const Request& request) override {
    const std::string name = local(request.command);
    const Value& input = request.input;
    Value* key = row_with("key_id", input["key_id"]);
    if (name == "Bind") return bind(input, key);
    if (name == "Enrol") {
      owners_.push_back(
          Value::object({{"owner_id", minted_identity(++minted_)}, {"state", "Enrolled"}}));
      return done("enrolled", "Enrolled", owners_.back());
    }
    if (name == "Grant") {
      const auto owns = [&](const Value& owner) { return owner["owner_id"] == input["owner_id"]; };
      const bool known = is("owner-ignored") || std::any_of(owners_.begin(), owners_.end(), owns);
      return known ? done("granted", "Granted", input) : refused("no-owner", "NoOwner");
    }
    return key == nullptr ? refused("unknown-key", "UnknownKey") : change(name, input, *key);
  }

  std::vector<Value> query(const Query& query) override {
    return local(query.view) == "Keys" ? rows_ : owners_;
  }

 private:
  Answer bind(const Value& input, const Value* existing) {
    const std::string& label = input["label"].text();
    if (is("label-plain") && !label.empty() && label != "a" && label != "b") {
      throw std::runtime_error("an unexpected label");
    }
    if (input["secret"].text().size() < (is("count-inclusive") ? 13 : 12) ||
        (is("uses-seven") && input["uses"] == 7)) {
      return refused("too-short", "TooShort");
    }
    if (existing != nullptr && !is("existing-ignored")) {
      return refused("already-bound", "AlreadyBound");
    }
    Value& key = rows_.emplace_back(input);
    key.put("plan", "Basic");
    key.put("state", "Active");
    return done("bound", "Bound", input);
  }

  Answer change(const std::string& name, const Value& input, Value& key) {
    const std::string state = key["state"].text();
    const auto set = [&](const char* field, const Value& value, const char* outcome,
                         const char* event) {
      key.put(field, value);
      return done(outcome, event, input);
    };
    if (name == "Rotate") {
      return key["secret"] == input["secret"]
                 ? refused("same-secret", "SameSecret")
                 : set("secret", input["secret"], "rotated", "Rotated");
    }
    if (name == "Upgrade") {
      return key["plan"] == "Basic" || is("field-ignored")
                 ? set("plan", "Pro", "upgraded", "Upgraded")
                 : done("kept", "Kept", input);
    }
    if (name == "Revoke") {
      return state == "Revoked" && !is("state-ignored")
                 ? refused("already-revoked", "AlreadyRevoked")
                 : set("state", "Revoked", "revoked", "Revoked");
    }
    if (name == "Resume") {
      if (state == "Revoked") return refused("stuck", "Stuck");
      return state == "Active" && !is("changes-ignored")
                 ? done("restated", "Restated", input)
                 : set("state", "Active", "resumed", "Resumed");
    }
    if (name == "Suspend") {
      return state == "Active" ? set("state", "Suspended", "suspended", "Suspended")
                               : refused("not-active", "NotActive");
    }
    const bool exhausted = key["uses"].integer() < input["amount"].integer();
    return exhausted && !is("predicate-ignored") ? refused("exhausted", "Exhausted")
                                                 : done("used", "Used", input);
  }

  std::vector<Value> owners_;
};

}  // namespace

exploring::MakeTarget planted_targets(const std::string& file, const std::string& fault) {
  if (file == "explore.yaml") return targets_of<DeskTarget>(fault);
  return file == "restart.yaml" ? targets_of<LedgerTarget>(fault) : targets_of<KeysTarget>(fault);
}

}  // namespace plumbline::testing
