// The result of a trace or a model run, as text and as JSON.

#include <algorithm>
#include <cctype>
#include <map>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include <plumbline/ltl/report.hpp>

namespace plumbline::ltl {
namespace {

constexpr std::size_t most_changes_in_text = 20;
constexpr std::size_t longest_value_in_text = 2000;

std::string member_path(const std::string& path, const std::string& name) {
  const bool bare = !name.empty() && std::isdigit(static_cast<unsigned char>(name[0])) == 0 &&
                    std::all_of(name.begin(), name.end(), [](unsigned char letter) {
                      return std::isalnum(letter) != 0 || letter == '_' || letter >= 0x80;
                    });
  if (!bare) return path + "[" + to_json(name) + "]";
  return path == "this" ? name : path + "." + name;
}

void add_changes(const std::string& path, const Value* before, const Value* after,
                 std::vector<Change>& changes) {
  const auto both_are = [&](Value::Type type) {
    return before != nullptr && after != nullptr && before->is(type) && after->is(type);
  };
  if (both_are(Value::Type::object)) {
    std::map<std::string, std::pair<const Value*, const Value*>> members;
    for (const Member& member : before->members()) members[member.name].first = &member.value;
    for (const Member& member : after->members()) members[member.name].second = &member.value;
    for (const auto& [name, sides] : members) {
      add_changes(member_path(path, name), sides.first, sides.second, changes);
    }
  } else if (both_are(Value::Type::array)) {
    for (std::size_t i = 0; i < std::max(before->items().size(), after->items().size()); ++i) {
      const auto item = [i](const Value* list) {
        return i < list->items().size() ? &list->items()[i] : nullptr;
      };
      add_changes(path + "[" + std::to_string(i) + "]", item(before), item(after), changes);
    }
  } else if (before == nullptr || after == nullptr || !(*before == *after)) {
    Change& change = changes.emplace_back(Change{path});
    if (before != nullptr) change.before = *before;
    if (after != nullptr) change.after = *after;
  }
}

std::vector<Change> changes_of(const Failure& failure) {
  if (!failure.previous || !failure.state) return {};
  return diff(*failure.previous, *failure.state);
}

std::string value_in_text(const std::optional<Value>& value) {
  if (!value) return "(absent)";
  std::string json = to_json(*value);
  if (json.size() > longest_value_in_text) json.replace(longest_value_in_text, json.npos, "...");
  return json;
}

std::string place_in_text(std::uint64_t step, std::uint64_t line) {
  return fmt::format(" at step {}", step) + (line > 0 ? fmt::format(" (line {})", line) : "");
}

std::string binding_in_text(const Binding& binding) {
  std::string text;
  for (const auto& [name, value] : binding.values.members()) {
    text += (text.empty() ? "" : ", ") + name + " = " + value_in_text(value);
  }
  return (text.empty() ? "a value" : text) + place_in_text(binding.step, binding.line);
}

std::string headline(const Report& report) {
  const Evaluation& evaluation = report.evaluation;
  std::string text(to_string(evaluation.validity));
  if (evaluation.states == 0) return text + ": empty trace";
  if (report.failure) {
    text += place_in_text(report.failure->step, report.failure->line);
  } else if (evaluation.validity == Validity::probably_false && evaluation.states == 1) {
    return "not judged: no command ran, and the initial state leaves the formula open";
  } else {
    text += " after " + std::to_string(evaluation.states);
    text += evaluation.states == 1 ? " state" : " states";
  }
  if (evaluation.requires_next && is_true(evaluation.validity)) {
    text += ", but too short to judge: the formula requires another state";
  }
  return text;
}

}  // namespace

std::vector<Change> diff(const Value& before, const Value& after) {
  std::vector<Change> changes;
  add_changes("this", &before, &after, changes);
  return changes;
}

std::string to_text(const Report& report) {
  std::string text = headline(report) + "\n";
  const auto add_row = [&](std::string_view label, const std::string& content) {
    if (!content.empty()) text.append("  ").append(label).append(printable(content)).append("\n");
  };
  const Evaluation& evaluation = report.evaluation;
  add_row("tags      ", evaluation.trail);
  for (const Binding& binding : evaluation.bindings)
    add_row("bound     ", binding_in_text(binding));
  if (evaluation.more_bindings > 0)
    add_row("bound     ", fmt::format("{} more", evaluation.more_bindings));
  if (!report.failure) return text;

  const Failure& failure = *report.failure;
  add_row("command   ", failure.command);
  // The end of a file has nothing to do with an obligation that was left open long before.
  if (failure.line > 0 && !evaluation.bindings.empty() && !is_definite(evaluation.validity))
    return text;
  if (failure.previous) add_row("previous  ", value_in_text(failure.previous));
  if (failure.state) add_row("state     ", value_in_text(failure.state));
  const std::vector<Change> changes = changes_of(failure);
  for (std::size_t i = 0; i < std::min(changes.size(), most_changes_in_text); ++i) {
    add_row("changed   ", changes[i].path + ": " + value_in_text(changes[i].before) + " -> " +
                              value_in_text(changes[i].after));
  }
  if (changes.size() > most_changes_in_text) {
    add_row("changed   ", std::to_string(changes.size() - most_changes_in_text) + " more");
  }
  return text;
}

Value to_value(const Report& report) {
  const Evaluation& evaluation = report.evaluation;
  const Value validity =
      Value::object({{"kind", is_definite(evaluation.validity) ? "definitely" : "probably"},
                     {"value", is_true(evaluation.validity)}});
  Value out =
      Value::object({{"validity", validity},
                     {"requires_next", evaluation.requires_next},
                     {"tags", Value::array({evaluation.tags.begin(), evaluation.tags.end()})},
                     {"states", evaluation.states}});
  if (evaluation.states == 0) out.put("reason", "empty trace");
  if (!report.failure) return out;

  const Failure& failure = *report.failure;
  out.put("step", failure.step);
  if (failure.line > 0) out.put("line", failure.line);
  if (!failure.command.empty()) out.put("command", failure.command);
  if (failure.previous) out.put("previous", *failure.previous);
  if (failure.state) out.put("state", *failure.state);
  Value changes = Value::array();
  for (const Change& change : changes_of(failure)) {
    Value entry = Value::object({{"path", change.path}});
    if (change.before) entry.put("before", *change.before);
    if (change.after) entry.put("after", *change.after);
    changes.push(std::move(entry));
  }
  out.put("diff", std::move(changes));
  Value bindings;
  for (const auto& [step, line, values] : evaluation.bindings) {
    Value entry = Value::object({{"values", values}, {"step", step}});
    if (line > 0) entry.put("line", line);
    bindings.push(std::move(entry));
  }
  if (!bindings.is_null()) out.put("bindings", std::move(bindings));
  if (evaluation.more_bindings > 0) out.put("more_bindings", evaluation.more_bindings);
  return out;
}

}  // namespace plumbline::ltl
