// Makes the JSON report of a result. Every other report but the page is made from that.

#include <algorithm>
#include <span>
#include <vector>

#include <plumbline/formats.hpp>
#include <plumbline/report.hpp>

#include "explain/words.hpp"
#include "extent.hpp"

namespace plumbline {
namespace {

template <class Items, class Convert>
Value array_of(const Items& items, const Convert& convert) {
  std::vector<Value> values;
  values.reserve(items.size());
  for (const auto& item : items) values.push_back(convert(item));
  return Value::array(std::move(values));
}

Value string_array(const std::vector<std::string>& texts) {
  return Value::array({texts.begin(), texts.end()});
}

std::string_view role_name(Role role) {
  return role == Role::mandatory ? "mandatory" : role == Role::open ? "open" : "optional";
}

std::string_view certainty_name(Certainty certainty) {
  return certainty == Certainty::first   ? "first"
         : certainty == Certainty::fails ? "fails"
                                         : "guess";
}

/// Some calls as the file that would hold them, with their real values.
Value events_of(const BoundModel& model, std::vector<Entry> entries) {
  History spelled;
  for (Entry& entry : entries) {
    const std::optional<Call> call = model.spelled(entry.call);
    if (!call) return history_value(model.history(), entries);
    entry.call = spelled.add(*call);
  }
  return history_value(spelled, entries);
}

class JsonReport {
 public:
  JsonReport(const Result& result, const BoundModel* model, Detail detail)
      : result_(result),
        model_(model),
        history_(model != nullptr ? &model->history() : nullptr),
        whole_(detail != Detail::abridged),
        witness_(detail == Detail::with_witness) {}

  Value build() && {
    add_ess_keys();
    add_setting();
    if (result_.verdict != Verdict::linearizable) add_order();
    if (result_ && witness_) add_witness();
    if (result_.limit) add_limit(*result_.limit);
    if (result_.explanation) add_explanation(*result_.explanation);
    return std::move(report_);
  }

 private:
  /// A name for a call that holds in any share of its file.
  [[nodiscard]] Value id(CallId call) const {
    if (history_ == nullptr) return call;
    if (history_->ess) return to_string(history_->ess->operation_ids[call]);
    return history_->invoked_line.empty() || history_->clock ? Value(call)
                                                             : Value(history_->invoked[call]);
  }

  [[nodiscard]] Value client(CallId call) const {
    return history_ == nullptr ? Value() : history_->values.value(history_->client[call]);
  }

  [[nodiscard]] Value cited(const CitedCall& call) const {
    Value object = Value::object({
        {"operation_id", id(call.call)},
        {"place", call.place},
        {"client", history_ == nullptr ? Value(call.client) : client(call.call)},
        {"description", call.description},
        {"invoked_at", call.invoked},
        {"returned_at", call.returned == never ? Value() : Value(call.returned)},
        {"role", role_name(call.role)},
    });
    if (history_ != nullptr && !history_->invoked_line.empty()) {
      object.put("line", history_->invoked_line[call.call]);
      const std::uint32_t returned = history_->returned_line[call.call];
      object.put("returned_line", returned == 0 ? Value() : Value(returned));
    }
    if (history_ != nullptr && call.call < history_->node.size() &&
        history_->node[call.call] != absent) {
      object.put("node", history_->values.value(history_->node[call.call]));
    }
    return object;
  }

  /// Needs the model.
  [[nodiscard]] Value recorded(CallId call) const {
    return cited(explaining::cite(*model_, entry_of(*history_, call)));
  }

  void add_ess_keys() {
    const CallCounts& counts = result_.counts;
    report_.put("verdict", to_string(result_.verdict));
    report_.put("budget", result_.budget ? Value(*result_.budget) : Value());
    report_.put("steps", result_.steps);
    report_.put("operations", counts.ok + counts.failed + counts.unanswered);
    report_.put("partitions", result_.partitions);
    if (!result_) report_.put("subject_key", result_.subject.value_or(""));
    if (whole_) {
      report_.put("linearization",
                  result_ ? Value::array()
                          : array_of(result_.order, [&](CallId call) { return id(call); }));
    }
    std::span unjudged(result_.not_judged);
    if (!whole_) unjudged = unjudged.first(std::min(unjudged.size(), shown_list_items));
    report_.put("not_judged", array_of(unjudged, [&](const UnjudgedRead& read) {
                  return Value::object({{"operation_id", id(read.call)},
                                        {"view", read.view},
                                        {"consistency", read.consistency},
                                        {"reason", read.reason}});
                }));
    if (const auto& read = result_.read) {
      report_.put("read", Value::object({{"operation_id", id(read->call)},
                                         {"client", history_ == nullptr && result_.explanation
                                                        ? Value(result_.explanation->failing.client)
                                                        : client(read->call)},
                                         {"view", read->view},
                                         {"consistency", read->consistency},
                                         {"subject_key", read->subject},
                                         {"shown", read->shown},
                                         {"anomaly", read->anomaly}}));
    }
    if (whole_ && history_ != nullptr && result_.explanation && result_.explanation->shrunk) {
      report_.put("shrunk", events_of(*model_, entries_of(*result_.explanation->shrunk)));
    }
  }

  void add_witness() {
    const auto id_of = [&](CallId call) { return id(call); };
    std::vector<CallId> unanswered = result_.order;
    std::erase_if(unanswered, [&](CallId call) {
      return history_ == nullptr || history_->status[call] == Status::ok;
    });
    report_.put("linearization", array_of(result_.order, id_of));
    report_.put("relied_on", array_of(unanswered, [&](CallId call) { return recorded(call); }));
  }

  void add_setting() {
    report_.put("model", result_.model);
    report_.put("initial", result_.initial);
    report_.put("calls", Value::object({{"ok", result_.counts.ok},
                                        {"failed", result_.counts.failed},
                                        {"unanswered", result_.counts.unanswered}}));
    if (!result_) {
      // A view read is judged after every subject has passed, and it makes one of them fail.
      const std::size_t least = result_.verdict == Verdict::violation ? 1 : 0;
      report_.put("subjects_failing", std::max(result_.subjects_failing, least));
      report_.put("subjects_undecided", result_.subjects_undecided);
    }
    report_.put("reads_judged", result_.reads_judged);
    report_.put("reads_not_judged", result_.not_judged.size());
    report_.put("decided_by", string_array(result_.decided_by));
    report_.put("notes", string_array(result_.notes));
    if (const auto& formula = result_.formula) {
      report_.put("formula", Value::object({{"text", formula->text}, {"broken", formula->broken}}));
    }
  }

  void add_order() {
    report_.put("linearization_length", result_.order.size());
    if (model_ == nullptr) return;
    const auto end =
        std::span(result_.order).last(std::min(result_.order.size(), shown_list_items));
    report_.put("linearization_end", array_of(end, [&](CallId call) { return recorded(call); }));
  }

  void add_limit(Limit limit) {
    report_.put("limit", to_string(limit));
    const Reach& reach = result_.reach;
    if (reach.deadline == no_call) return;
    Value object = Value::object({{"calls_passed", reach.calls_passed},
                                  {"calls", reach.calls},
                                  {"in_flight", reach.in_flight},
                                  {"unanswered", reach.unanswered}});
    if (model_ != nullptr) object.put("stopped_at", recorded(reach.deadline));
    report_.put("reach", std::move(object));
  }

  void add_explanation(const Explanation& explanation) {
    if (explanation.failing.call != no_call) {
      report_.put("failing", cited(explanation.failing));
      report_.put("failing_certainty", certainty_name(explanation.certainty));
    }
    report_.put("reason", explanation.reason);
    report_.put("differences", array_of(explanation.differences, [](const Difference& one) {
                  return Value::object(
                      {{"part", one.part}, {"expected", one.expected}, {"seen", one.seen}});
                }));
    report_.put("states", string_array(explanation.states));
    if (const auto& conflict = explanation.conflict) {
      report_.put("conflict",
                  Value::object({{"other", cited(conflict->other)},
                                 {"failing_required", string_array(conflict->failing_required)},
                                 {"failing_supplied", string_array(conflict->failing_supplied)},
                                 {"other_required", string_array(conflict->other_required)},
                                 {"other_supplied", string_array(conflict->other_supplied)}}));
    }
    report_.put("mistakes", string_array(explanation.mistakes));
    if (const auto& shrunk = explanation.shrunk) {
      std::span calls(shrunk->calls);
      report_.put("shrunk_length", calls.size());
      calls = calls.last(std::min(calls.size(), shown_shrunk_calls));
      report_.put("shrunk_end",
                  array_of(calls, [&](const CitedCall& call) { return cited(call); }));
      report_.put("shrunk_minimal", shrunk->minimal);
      report_.put("shrunk_conclusive", shrunk->conclusive);
      report_.put("shrunk_from_any_state", shrunk->from_any_state);
      if (shrunk->initial) {
        report_.put("shrunk_initial", *shrunk->initial);
        report_.put("shrunk_initial_words", shrunk->initial_words);
      }
    }
  }

  const Result& result_;
  const BoundModel* model_;
  const History* history_;
  bool whole_;
  bool witness_;
  Value report_ = Value::object();
};

}  // namespace

std::string_view to_string(Verdict verdict) {
  return verdict == Verdict::linearizable ? "Linearizable"
         : verdict == Verdict::violation  ? "Violation"
                                          : "Unknown";
}

std::vector<Entry> entries_of(const Shrunk& shrunk) {
  std::vector<Entry> entries;
  entries.reserve(shrunk.calls.size());
  for (const CitedCall& call : shrunk.calls) entries.push_back({call.call, call.role});
  std::ranges::sort(entries, {}, &Entry::call);
  return entries;
}

Value json_report(const Result& result, const BoundModel* model, Detail detail) {
  return JsonReport(result, model, detail).build();
}

// JSON is valid UTF-8, so the escapes of printable() are JSON's own.
std::string json_text(const Value& report, int indent) {
  std::string json = to_json(report, indent);
  if (std::ranges::all_of(json, [](unsigned char byte) { return byte < 0x7f; })) return json;
  std::string text;
  for (std::size_t begin = 0; begin < json.size();) {
    const std::size_t end = std::min(json.size(), json.find('\n', begin));
    text += (begin > 0 ? "\n" : "") + printable(std::string_view(json).substr(begin, end - begin));
    begin = end + 1;
  }
  return text;
}

Value refusal_report(const Refusal& refusal) {
  return Value::object({{"refused", refusal.code()}, {"detail", refusal.what()}});
}

}  // namespace plumbline
