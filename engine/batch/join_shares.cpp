// Picks the share that decides a sharded history, and sums the counts of all.

#include "join_shares.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include <plumbline/result.hpp>

namespace plumbline {
namespace {

/// What a share came to, in the order in which a check of the whole history prefers them.
/// An undetermined subject gives a refusal or an Unknown, and the first such subject decides.
enum class Standing : std::uint8_t { refused, violation, unknown, undetermined, bad_read, pass };

Standing standing(const Value& report) {
  if (report.find("refused") != nullptr) {
    return report.find("subject_key") != nullptr ? Standing::undetermined : Standing::refused;
  }
  if (report["limit"].text() == to_string(Limit::model)) return Standing::undetermined;
  const std::string& verdict = report["verdict"].text();
  if (verdict == to_string(Verdict::linearizable)) return Standing::pass;
  if (verdict == to_string(Verdict::unknown)) return Standing::unknown;
  return report.find("read") != nullptr ? Standing::bad_read : Standing::violation;
}

/// Whole numbers sort by value, and identities of one length by their bytes. Where the choice can
/// change the exit status, subjects are ESS's, which a check takes in the order of their bytes.
bool decides_before(const Value& a, const Value& b) {
  const auto rank = [](const Value& report) {
    const std::string_view subject = report["subject_key"].text();
    const Standing kind = standing(report);
    return std::tuple(kind, kind == Standing::undetermined ? 0 : subject.size(), subject);
  };
  return rank(a) < rank(b);
}

Value total_of(std::span<const Value> objects, std::string_view key) {
  std::uint64_t total = 0;
  for (const Value& object : objects) total += object[key].integer();
  return total;
}

Value union_of(std::span<const Value> reports, std::string_view key) {
  std::vector<Value> items;
  for (const Value& report : reports) {
    for (const Value& item : report[key].items()) {
      if (std::find(items.begin(), items.end(), item) == items.end()) items.push_back(item);
    }
  }
  return Value::array(std::move(items));
}

}  // namespace

Value join_shares(std::span<const Value> reports) {
  Value joined = *std::min_element(reports.begin(), reports.end(), decides_before);
  if (joined.find("refused") != nullptr) return joined;

  for (const std::string_view key : {"steps", "operations", "partitions"}) {
    joined.put(key, total_of(reports, key));
  }
  for (const std::string_view key : {"subjects_failing", "subjects_undecided"}) {
    if (joined.find(key) != nullptr) joined.put(key, total_of(reports, key));
  }
  std::vector<Value> calls;
  for (const Value& report : reports) calls.push_back(report["calls"]);
  joined.put("calls", Value::object({{"ok", total_of(calls, "ok")},
                                     {"failed", total_of(calls, "failed")},
                                     {"unanswered", total_of(calls, "unanswered")}}));
  if (joined["budget"].is(Value::Type::integer)) joined.put("budget", total_of(reports, "budget"));
  Value notes = union_of(reports, "notes");
  if (std::any_of(reports.begin(), reports.end(),
                  [](const Value& report) { return report.find("refused") != nullptr; })) {
    notes.push("the calls of a shard that met an undetermined subject are not counted");
  }
  joined.put("notes", std::move(notes));
  if (standing(joined) == Standing::pass) joined.put("decided_by", union_of(reports, "decided_by"));
  return joined;
}

}  // namespace plumbline
