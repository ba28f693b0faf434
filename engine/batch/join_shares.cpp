#include "batch/join_shares.hpp"

#include <algorithm>
#include <tuple>
#include <vector>

#include <plumbline/result.hpp>

namespace plumbline {
namespace {

/// What a share came to, in the order in which a check of the whole history prefers them.
enum class Standing : std::uint8_t { refused, violation, unknown, undetermined, bad_read, pass };

Standing standing(const Value& report) {
  if (const Value* code = report.find("refused")) {
    return code->text() == "check.model-undetermined" ? Standing::undetermined : Standing::refused;
  }
  const std::string& verdict = report["verdict"].text();
  if (verdict == to_string(Verdict::linearizable)) return Standing::pass;
  if (verdict == to_string(Verdict::unknown)) return Standing::unknown;
  return report.find("read") != nullptr ? Standing::bad_read : Standing::violation;
}

/// Whole numbers sort by value, and identities of one length by their bytes.
bool decides_before(const Value& a, const Value& b) {
  const auto rank = [](const Value& report) {
    const std::string_view subject = report["subject_key"].text();
    return std::tuple(standing(report), subject.size(), subject);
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
  std::vector<Value> calls;
  for (const Value& report : reports) calls.push_back(report["calls"]);
  joined.put("calls", Value::object({{"ok", total_of(calls, "ok")},
                                     {"failed", total_of(calls, "failed")},
                                     {"unanswered", total_of(calls, "unanswered")}}));
  if (joined["budget"].is(Value::Type::integer)) joined.put("budget", total_of(reports, "budget"));
  joined.put("notes", union_of(reports, "notes"));
  if (standing(joined) == Standing::pass) joined.put("decided_by", union_of(reports, "decided_by"));
  return joined;
}

}  // namespace plumbline
