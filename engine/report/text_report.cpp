// Prints a JSON report as text for a terminal.

#include <algorithm>
#include <ostream>

#include <fmt/format.h>

#include <plumbline/detail/as_value.hpp>
#include <plumbline/report.hpp>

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

std::string call_phrase(const Value& call) {
  return fmt::format("client {}, {} ({})", shown(call["client"]), shown(call["description"]),
                     shown(call["place"]));
}

/// The last calls of `total`, one a line.
std::string call_rows(const Value& calls, const Value& total) {
  const std::int64_t earlier = total.integer() - std::ssize(calls.items());
  std::string text = earlier > 0 ? "  ... " + counted(earlier, "earlier call") + "\n" : "";
  for (const Value& call : calls.items()) {
    const std::string& role = call["role"].text();
    text += fmt::format(
        "  client {} [{}, {}] {}{} ({})\n", shown(call["client"]), shown(call["invoked_at"]),
        role == "open" ? "never" : shown(call["returned_at"]), shown(call["description"]),
        role == "open" ? ", no answer" : "", shown(call["place"]));
  }
  return text;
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
  return "only steps that the model cannot confirm explain the history";
}

std::string subject_phrase(const Value& report) {
  const Value& subject = report["subject_key"];
  return subject.text().empty() ? "" : ", subject `" + shown(subject) + "`";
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
    text += "stopped at: " + call_phrase(*call) + "\n";
  return text;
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
    text += "failing call: " + call_phrase(*failing) + "\n";
  }
  if (const Value& reason = report["reason"]; !reason.text().empty()) {
    text += paragraph("reason: ", reason);
  }
  if (!report["states"].items().empty()) text += "states there: " + listed(report["states"]) + "\n";
  if (const Value& conflict = report["conflict"]; !conflict.is_null()) {
    text += "conflicts with: " + call_phrase(conflict["other"]) + "\n";
    text += fmt::format("  the failing call needs {}, and after the other finds {}\n",
                        listed(conflict["failing_required"], " or "),
                        listed(conflict["failing_supplied"], " or "));
    if (!conflict["other_required"].items().empty()) {
      text += fmt::format("  the other needs {}, and after the failing call finds {}\n",
                          listed(conflict["other_required"], " or "),
                          listed(conflict["other_supplied"], " or "));
    }
  }
  for (const Value& mistake : first_items(report["mistakes"], shown_list_items)) {
    text += paragraph("possible mistake: ", mistake);
  }
  return text;
}

std::string order_lines(const Value& report) {
  const Value& length = report["linearization_length"];
  if (length.is_null() || report["partitions"].integer() == 0) return {};
  const std::string heading = "longest partial linearization" + subject_phrase(report) + ": ";
  if (length.integer() == 0) return heading + "none\n";
  const Value* end = report.find("linearization_end");
  return heading + counted(length, "call") + "\n" + (end != nullptr ? call_rows(*end, length) : "");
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
    text += ", from the state " + shown(words != nullptr ? *words : *initial);
  }
  if (!report["shrunk_minimal"].boolean()) text += "; a smaller one may exist";
  return text + "\n" + call_rows(report["shrunk_end"], length);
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
  if (const Value* failing = report.find("failing")) text += ", at " + call_phrase(*failing);
  if (has_verdict(report, Verdict::unknown)) text += fmt::format(", {}", limit_phrase(report));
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
