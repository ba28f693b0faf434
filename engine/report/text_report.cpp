// Prints a JSON report as text for a terminal.

#include <algorithm>
#include <ostream>

#include <fmt/format.h>

#include <plumbline/detail/as_value.hpp>
#include <plumbline/report.hpp>

#include "explain/differences.hpp"
#include "explain/words.hpp"
#include "extent.hpp"
#include "value/spelling.hpp"

namespace plumbline {
namespace {

constexpr std::size_t phrase_bytes = 120;
constexpr std::size_t sentence_bytes = 720;
constexpr std::size_t line_bytes = 100;
constexpr std::size_t shown_states = 6;
constexpr std::size_t shown_notes = 6;

/// A value of the report as text for a terminal. A long one loses its middle, since two long values
/// of an append-only model differ at their ends.
std::string shown(const Value& value, std::size_t most = phrase_bytes) {
  return explaining::abridged(printable(typed::words_of(value)), most);
}

/// A labelled paragraph, broken at spaces, with its later lines indented.
std::string paragraph(std::string_view label, const Value& sentences) {
  std::string text = std::string(label) + shown(sentences, sentence_bytes);
  for (std::size_t line = 0; text.size() - line > line_bytes;) {
    std::size_t space = text.rfind(' ', line + line_bytes);
    if (space <= line + label.size()) space = text.find(' ', line + line_bytes);
    if (space == std::string::npos) break;
    text.replace(space, 1, "\n  ");
    line = space + 1;
  }
  return text + "\n";
}

std::string counted(const Value& count, std::string_view noun) {
  return fmt::format("{} {}{}", shown(count), noun, count.integer() == 1 ? "" : "s");
}

std::span<const Value> first_items(const Value& list, std::size_t most) {
  return list.items().first(std::min(list.items().size(), most));
}

std::string listed(const Value& list, std::string_view separator = ", ") {
  std::string text;
  for (const Value& item : first_items(list, shown_states)) {
    if (!text.empty()) text += separator;
    text += shown(item, phrase_bytes / 2);
  }
  const std::size_t count = list.items().size();
  return count > shown_states ? fmt::format("{} and {} more", text, count - shown_states) : text;
}

std::vector<Difference> differences_of(const Value& report) {
  std::vector<Difference> differences;
  for (const Value& one : report["differences"].items()) {
    differences.push_back({printable(one["part"].text()), printable(one["expected"].text()),
                           printable(one["seen"].text())});
  }
  return differences;
}

/// What a call did. A long one keeps the part that the report's differences name, or else the part
/// in which it differs from the `others`.
std::string description(const Value& call, const Value& report,
                        std::span<const std::string> others = {}) {
  return explaining::abridged_among(printable(call["description"].text()), others,
                                    differences_of(report), phrase_bytes);
}

std::string client_phrase(const Value& call) {
  const Value* node = call.find("node");
  return "client " + shown(call["client"]) + (node != nullptr ? " on " + shown(*node) : "");
}

std::string call_phrase(const Value& call, const Value& report) {
  return fmt::format("{}, {} ({})", client_phrase(call), description(call, report),
                     shown(call["place"]));
}

/// The last calls of `total`, one a line.
std::string call_rows(const Value& calls, const Value& total, const Value& report) {
  const std::int64_t earlier = total.integer() - std::ssize(calls.items());
  std::string text = earlier > 0 ? "  ... " + counted(earlier, "earlier call") + "\n" : "";
  std::vector<std::string> all;
  for (const Value& call : calls.items()) all.push_back(printable(call["description"].text()));
  for (const Value& call : calls.items()) {
    const bool open = call["role"].text() == "open";
    text += fmt::format("  {} [{}, {}] {}{} ({})\n", client_phrase(call), shown(call["invoked_at"]),
                        open ? "never" : shown(call["returned_at"]), description(call, report, all),
                        open ? ", no answer" : "", shown(call["place"]));
  }
  return text;
}

/// Whether there are some states, all short enough to compare by eye.
bool are_short(const Value& states) {
  return !states.items().empty() && std::ranges::all_of(states.items(), [](const Value& state) {
    return state.text().size() <= explaining::short_state;
  });
}

std::string_view doubt_of(const Value& report) {
  const std::string& certainty = report["failing_certainty"].text();
  return doubt_phrase(certainty == "guess"   ? Certainty::guess
                      : certainty == "fails" ? Certainty::fails
                                             : Certainty::first);
}

bool has_verdict(const Value& report, Verdict verdict) {
  return report["verdict"].text() == to_string(verdict);
}

std::string model_phrase(const Value& report) {
  const Value& initial = report["initial"];
  return shown(report["model"]) +
         (initial.text().empty() ? "" : ", initial state " + shown(initial));
}

std::string calls_phrase(const Value& report) {
  const Value& calls = report["calls"];
  std::string text = fmt::format("{} ok, {} failed, {} unanswered", shown(calls["ok"]),
                                 shown(calls["failed"]), shown(calls["unanswered"]));
  if (!has_verdict(report, Verdict::linearizable) || calls["ok"].integer() > 0) return text;
  if (report["operations"].integer() > 0)
    return text + "; no call succeeded, so this shows nothing";
  return text + (report["shard"].is_null() ? "; the history has no calls, so this shows nothing"
                                           : "; this share has no calls");
}

std::string_view limit_phrase(const Value& report) {
  const std::string& limit = report["limit"].text();
  if (limit == "budget") return "the budget of steps ran out";
  if (limit == "timeout") return "the timeout passed";
  if (limit == "memory") return "the memory limit was reached";
  if (limit == "cancelled") return "the check was cancelled";
  if (limit == "dropped") return "the live check needed calls that it had dropped";
  if (limit == "evidence")
    return "no call succeeded, so nothing was shown (--allow-vacuous accepts that)";
  return "only steps that the model cannot confirm explain the history";
}

std::string subject_phrase(const Value& report) {
  const Value& subject = report["subject_key"];
  return subject.text().empty() ? "" : ", subject `" + shown(subject) + "`";
}

/// How many subjects of a violation fail; empty if there is only one subject.
std::string failing_phrase(const Value& report) {
  const std::int64_t failing = report["subjects_failing"].integer();
  const std::int64_t undecided = report["subjects_undecided"].integer();
  if (failing == 0 || report["partitions"].integer() < 2) return {};
  return fmt::format("{}{} of {} subjects {}{}", report.find("read") != nullptr ? "at least " : "",
                     failing, report["partitions"].integer(), failing == 1 ? "fails" : "fail",
                     undecided > 0 ? fmt::format(", and {} more went undecided", undecided) : "");
}

std::string heading_lines(const Value& report) {
  std::string text = "verdict: " + shown(report["verdict"]) + "\n";
  if (const Value& shard = report["shard"]; !shard.is_null()) {
    text += fmt::format("shard: {} of {}; the verdict covers this share only\n",
                        shown(shard["index"]), shown(shard["count"]));
  }
  text += fmt::format("model: {}\ncalls: {}\nsearched {} in {}", model_phrase(report),
                      calls_phrase(report), counted(report["partitions"], "partition"),
                      counted(report["steps"], "step"));
  if (!report["budget"].is_null()) text += " of a budget of " + shown(report["budget"]);
  if (!report["decided_by"].items().empty()) text += "; decided by " + listed(report["decided_by"]);
  text += "\n";
  if (const std::string failing = failing_phrase(report); !failing.empty()) text += failing + "\n";
  if (const Value* formula = report.find("formula")) {
    text += "formula: " + shown((*formula)["text"]);
    text +=
        (*formula)["broken"].boolean() ? "; broken, though the history is linearizable\n" : "\n";
  }
  if (report["reads_judged"].integer() > 0) {
    text += "judged " + counted(report["reads_judged"], "view read") + "\n";
  }
  for (const Value& note : first_items(report["notes"], shown_notes)) {
    text += paragraph("note: ", note);
  }
  return text;
}

std::string limit_lines(const Value& report) {
  std::string text =
      fmt::format("limit: {}{}; {}, and this is not a pass\n", shown(report["limit"]),
                  subject_phrase(report), limit_phrase(report));
  const Value& reach = report["reach"];
  if (reach.is_null()) return text;
  text += fmt::format("reached: past {} of {}, with {} in flight and {} unanswered there\n",
                      shown(reach["calls_passed"]), counted(reach["calls"], "answered call"),
                      shown(reach["in_flight"]), shown(reach["unanswered"]));
  if (const Value* call = reach.find("stopped_at"))
    text += "stopped at: " + call_phrase(*call, report) + "\n";
  return text;
}

/// A difference in the state as a whole is in the reason already.
std::string difference_lines(const Value& report) {
  const auto all = report["differences"].items();
  if (all.empty() || (all.size() == 1 && all[0]["part"].text().empty())) return {};
  std::string text = "differences:\n";
  for (const Value& one : first_items(report["differences"], shown_differences)) {
    text += fmt::format("  {}: expected {}, seen {}\n", shown(one["part"]), shown(one["expected"]),
                        shown(one["seen"]));
  }
  return all.size() > shown_differences ? text + "  ... and more\n" : text;
}

std::string explanation_lines(const Value& report) {
  std::string text;
  if (const Value* read = report.find("read")) {
    text += fmt::format(
        "read violation: client {}, read {} of {} ({}): {}; it {} `{}`\n", shown((*read)["client"]),
        shown((*read)["operation_id"]), shown((*read)["view"]), shown((*read)["consistency"]),
        shown((*read)["anomaly"]), (*read)["shown"].boolean() ? "shows" : "does not show",
        shown((*read)["subject_key"]));
  }
  if (const Value* failing = report.find("failing")) {
    text += fmt::format("failing call{}: {}\n", doubt_of(report), call_phrase(*failing, report));
  }
  if (const Value& reason = report["reason"]; !reason.text().empty()) {
    text += paragraph("reason: ", reason);
  }
  text += difference_lines(report);
  if (are_short(report["states"])) text += "states there: " + listed(report["states"]) + "\n";
  if (const Value& conflict = report["conflict"]; !conflict.is_null()) {
    text += "conflicts with: " + call_phrase(conflict["other"], report) + "\n";
    const auto add = [&](const std::string& whose, std::string_view one, std::string_view other) {
      const Value& required = conflict[whose + "_required"];
      const Value& supplied = conflict[whose + "_supplied"];
      if (!are_short(required) || !are_short(supplied)) return;
      text += fmt::format("  the {} needs {}, and after the {} finds {}\n", one,
                          listed(required, " or "), other, listed(supplied, " or "));
    };
    add("failing", "failing call", "other");
    add("other", "other", "failing call");
  }
  for (const Value& mistake : first_items(report["mistakes"], shown_list_items)) {
    text += paragraph("possible mistake: ", mistake);
  }
  return text;
}

std::string order_lines(const Value& report) {
  const Value& length = report["linearization_length"];
  if (length.is_null() || report["partitions"].integer() == 0 ||
      report["limit"].text() == "evidence")
    return {};
  const std::string heading = "longest partial linearization" + subject_phrase(report) + ": ";
  if (length.integer() == 0) return heading + "none\n";
  const Value* end = report.find("linearization_end");
  return heading + counted(length, "call") + "\n" +
         (end != nullptr ? call_rows(*end, length, report) : "");
}

std::string unjudged_lines(const Value& report) {
  std::string text;
  const auto reads = first_items(report["not_judged"], shown_list_items);
  for (const Value& read : reads) {
    text += fmt::format("not judged: read {} of {} ({}): {}\n", shown(read["operation_id"]),
                        shown(read["view"]), shown(read["consistency"]),
                        shown(read["reason"], sentence_bytes));
  }
  const std::int64_t more = report["reads_not_judged"].integer() - std::ssize(reads);
  return more > 0 ? text + "not judged: " + counted(more, "more view read") + "\n" : text;
}

std::string shrunk_lines(const Value& report) {
  const Value& length = report["shrunk_length"];
  if (length.is_null()) return {};
  std::string text = "shrunk history: " + counted(length, "call");
  if (const Value* initial = report.find("shrunk_initial")) {
    const Value* words = report.find("shrunk_initial_words");
    std::string calls;
    for (const Value& call : report["shrunk_end"].items())
      calls += call["description"].text() + " ";
    const std::string state = typed::words_of(words != nullptr ? *words : *initial);
    text += ", from the state " + shown(explaining::parts_named_in(state, calls));
  }
  if (report["shrunk_from_any_state"].boolean()) text += ", whatever came before";
  if (report["shrunk_conclusive"] == Value(false)) text += "; the whole proof may take more";
  if (!report["shrunk_minimal"].boolean()) text += "; a smaller one may exist";
  return text + "\n" + call_rows(report["shrunk_end"], length, report);
}

}  // namespace

std::string text_report(const Value& report) {
  return heading_lines(report) +
         (has_verdict(report, Verdict::unknown) ? limit_lines(report) : explanation_lines(report)) +
         order_lines(report) + unjudged_lines(report) + shrunk_lines(report);
}

std::string text_report(const Result& result, const BoundModel* model) {
  return text_report(json_report(result, model, Detail::abridged));
}

std::string text_line(const Value& report) {
  std::string text = printable(report["history"].text()) + ": ";
  if (const Value* code = report.find("refused")) return text + "refused, " + shown(*code) + "\n";

  text += shown(report["verdict"]) + subject_phrase(report);
  if (report["formula"]["broken"].boolean()) text += ", of the formula only";
  if (const Value* failing = report.find("failing")) {
    text += fmt::format(", at {}{}", call_phrase(*failing, report), doubt_of(report));
  }
  if (has_verdict(report, Verdict::unknown)) text += fmt::format(", {}", limit_phrase(report));
  if (const std::string count = failing_phrase(report); !count.empty()) text += "; " + count;
  text += "; " + model_phrase(report) + "; " + calls_phrase(report);
  if (report["reads_not_judged"].integer() > 0) {
    text += "; " + counted(report["reads_not_judged"], "view read") + " not judged";
  }
  for (const Value& note : first_items(report["notes"], shown_notes)) {
    text += "; " + shown(note, sentence_bytes);
  }
  return text + "\n";
}

std::ostream& operator<<(std::ostream& out, const Result& result) {
  return out << text_report(result, nullptr);
}

}  // namespace plumbline
