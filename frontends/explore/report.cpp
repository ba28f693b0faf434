// The results of both explorers, as text and as JSON.

#include <algorithm>

#include <fmt/format.h>

#include <plumbline/explore.hpp>
#include <plumbline/report.hpp>

namespace plumbline::exploring {
namespace {

Value texts(const std::vector<std::string>& list) {
  return Value::array({list.begin(), list.end()});
}

Value exclusions_value(const std::vector<Exclusion>& exclusions) {
  Value list = Value::array();
  for (const auto& [subject, reason] : exclusions) {
    list.push(Value::object({{"subject", subject}, {"reason", reason}}));
  }
  return list;
}

Value failure_value(const Failure& failure) {
  Value value = Value::object({{"seed", failure.seed},
                               {"kind", failure.kind},
                               {"message", failure.message},
                               {"trace", texts(failure.trace)},
                               {"originalLength", failure.original_length},
                               {"shrinkComplete", failure.shrink_complete}});
  if (!failure.formula.is_null()) value.put("formula", failure.formula);
  return value;
}

std::vector<std::pair<const char*, const Injected::Counts*>> named_counts(const Injected& all) {
  return {{"redeliveries", &all.redeliveries}, {"refused", &all.refused},
          {"retries", &all.retries},           {"delayed", &all.delayed},
          {"unanswered", &all.unanswered},     {"reached", &all.reached}};
}

std::ptrdiff_t verdicts_of(const ConcurrentExploration& result, Verdict verdict) {
  return std::count(result.verdicts.begin(), result.verdicts.end(), verdict);
}

/// Labelled lines, each safe for a terminal.
struct Lines {
  std::string text;

  void add(std::string_view label, const std::string& content) {
    if (!content.empty()) text += fmt::format("  {:<14}{}\n", label, printable(content));
  }
  void add(std::string_view label, const std::vector<std::string>& list) {
    for (const std::string& content : list) add(label, content);
  }
  void add(std::string_view label, const std::vector<Exclusion>& exclusions) {
    for (const auto& [subject, reason] : exclusions) add(label, subject + ": " + reason);
  }
};

}  // namespace

Value to_value(const Exploration& result) {
  Value value = Value::object({{"sequences", result.sequences},
                               {"steps", result.steps},
                               {"executed", result.executed},
                               {"reached", texts(result.reached)},
                               {"unreached", texts(result.unreached)},
                               {"excluded", exclusions_value(result.excluded)},
                               {"excludedOutcomes", texts(result.excluded_outcomes)}});
  Value refused;
  for (const auto& [command, state, reason, count] : result.refused) {
    refused.push(Value::object(
        {{"command", command}, {"state", state}, {"reason", reason}, {"count", count}}));
  }
  if (!refused.is_null()) value.put("refused", refused);
  value.put("undetermined", texts(result.undetermined));
  value.put("ambiguous", texts(result.ambiguous));
  value.put("exhausted", texts(result.exhausted));
  Value externals;
  for (const auto& [outcome, cause, reach, reason] : result.external) {
    Value external = Value::object({{"outcome", outcome}, {"cause", cause}, {"reach", reach}});
    if (!reason.empty()) external.put("reason", reason);
    externals.push(external);
  }
  if (!externals.is_null()) value.put("external", externals);
  if (result.restarts) {
    const auto& [every, performed, unsupported] = *result.restarts;
    Value restarts = Value::object({{"every", every}, {"performed", performed}});
    if (unsupported) restarts.put("unsupported", *unsupported);
    value.put("restarts", restarts);
  }
  if (result.failure) value.put("failure", failure_value(*result.failure));
  value.put("problems", texts(result.problems));
  return value;
}

Value to_value(const ConcurrentExploration& result) {
  Value verdicts = Value::array();
  for (const Verdict verdict : result.verdicts) verdicts.push(to_string(verdict));
  Value injected = Value::object();
  for (const auto& [name, counts] : named_counts(result.injected)) {
    Value by_name = Value::object();
    for (const auto& [subject, count] : *counts) by_name.put(subject, count);
    injected.put(name, by_name);
  }
  Value value = Value::object({{"histories", result.verdicts.size()},
                               {"linearizable", verdicts_of(result, Verdict::linearizable)},
                               {"violations", verdicts_of(result, Verdict::violation)},
                               {"unknown", verdicts_of(result, Verdict::unknown)},
                               {"calls", result.calls},
                               {"indeterminate", result.indeterminate},
                               {"excluded", exclusions_value(result.excluded)},
                               {"unread", exclusions_value(result.unread)},
                               {"exhausted", texts(result.exhausted)},
                               {"verdicts", verdicts},
                               {"injected", injected}});
  if (const std::optional<ConcurrentFailure>& failure = result.failure) {
    Value detail =
        Value::object({{"seed", failure->seed}, {"verdict", to_string(failure->verdict)}});
    if (!failure->history.empty()) detail.put("history", failure->history);
    if (!failure->shrunk.empty()) detail.put("shrunk", failure->shrunk);
    if (!failure->page.empty()) detail.put("page", failure->page);
    detail.put("report", failure->report);
    value.put("failure", detail);
  }
  value.put("problems", texts(result.problems));
  return value;
}

std::string to_text(const Exploration& result) {
  Lines lines{fmt::format("{}: {} sequence(s), {} command(s), {} outcome(s) reached\n",
                          result ? "passed" : "FAILED", result.sequences, result.executed,
                          result.reached.size())};
  lines.add("problem", result.problems);
  // A failure ends the run, so what it left unreached says nothing.
  if (!result.failure) lines.add("unreached", result.unreached);
  lines.add("excluded", result.excluded);
  lines.add("excluded", result.excluded_outcomes);
  for (const auto& [command, state, reason, count] : result.refused) {
    lines.add("refused", fmt::format("{} in {}, {} time(s): {}", command, state, count, reason));
  }
  for (const External& external : result.external) {
    if (external.reach != "unarrangeable") continue;
    lines.add("unarrangeable", external.outcome + ": " + external.reason);
  }
  lines.add("undetermined", result.undetermined);
  lines.add("ambiguous", result.ambiguous);
  lines.add("exhausted", result.exhausted);
  if (result.restarts) lines.add("restarts", std::to_string(result.restarts->performed));
  if (!result.failure) return lines.text;

  const Failure& failure = *result.failure;
  lines.text +=
      fmt::format("seed {}, shrunk from {} step(s){}:\n", failure.seed, failure.original_length,
                  failure.shrink_complete ? "" : " but not fully");
  for (std::size_t i = 0; i < failure.trace.size(); ++i) {
    lines.text += fmt::format("{:>4}  {}\n", i + 1, printable(failure.trace[i]));
  }
  return lines.text + failure.formula_text;
}

std::string to_text(const ConcurrentExploration& result) {
  Lines lines{fmt::format("{}: {} of {} histories linearizable, {} call(s), {} indeterminate\n",
                          result ? "passed" : "FAILED", verdicts_of(result, Verdict::linearizable),
                          result.verdicts.size(), result.calls, result.indeterminate)};
  lines.add("problem", result.problems);
  lines.add("excluded", result.excluded);
  lines.add("unread", result.unread);
  lines.add("exhausted", result.exhausted);
  for (const auto& [name, counts] : named_counts(result.injected)) {
    for (const auto& [subject, count] : *counts)
      lines.add(name, fmt::format("{}: {}", subject, count));
  }
  if (!result.failure) return lines.text;
  lines.add("history", result.failure->history);
  lines.add("shrunk", result.failure->shrunk);
  lines.add("page", result.failure->page);
  return fmt::format("{}seed {}:\n{}", lines.text, result.failure->seed,
                     text_report(result.failure->report));
}

void assert_explored(const Exploration& result) {
  if (!result) throw ExplorationFailed(to_text(result));
}

void assert_explored(const ConcurrentExploration& result) {
  if (!result) throw ExplorationFailed(to_text(result));
}

}  // namespace plumbline::exploring
