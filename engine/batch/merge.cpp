// Finds the reports of one run's shards in files, and makes sure that they are all there.

#include <algorithm>
#include <limits>
#include <map>

#include <fmt/format.h>

#include <plumbline/files.hpp>

#include "io/json_outline.hpp"
#include "join_shares.hpp"
#include "shard.hpp"

namespace plumbline {
namespace {

struct SavedReport {
  Value report;
  std::string place;  ///< the file and line where it starts

  const Value& operator[](std::string_view stamp_key) const { return report["shard"][stamp_key]; }
};

[[noreturn]] void refuse_report(const std::string& place, const std::string& fault) {
  throw Refusal("merge.malformed",
                place + ": " + fault + "; give what `check --shard K/N --format json` printed");
}

bool is_within(const Value& number, std::int64_t least, std::int64_t most) {
  return number.is(Value::Type::integer) && number.integer() >= least && number.integer() <= most;
}

bool has_outcome(const Value& report) {
  const std::string& verdict = report["verdict"].text();
  if (report.find("refused") != nullptr) return verdict.empty();
  return verdict == to_string(Verdict::linearizable) || verdict == to_string(Verdict::violation) ||
         verdict == to_string(Verdict::unknown);
}

bool is_well_stamped(const SavedReport& saved) {
  constexpr std::int64_t most = std::numeric_limits<std::uint32_t>::max();
  const std::int64_t count = saved["count"].integer();
  const std::int64_t index = saved["index"].integer();
  if (!is_within(count, 1, most) || !is_within(index, 1, count)) return false;
  if (saved["histories"].is_null()) return has_outcome(saved.report);
  const std::int64_t histories = saved["histories"].integer();
  if (!is_within(histories, 1, most)) return false;
  if (index > histories) return saved["position"].is_null();
  return has_outcome(saved.report) && is_within(saved["position"], 0, histories - 1) &&
         saved["position"].integer() % count == index - 1;
}

/// The objects may be one a line or indented, and the file may hold several shards' output.
void read_reports(const std::string& path, std::vector<SavedReport>& reports) {
  const std::string contents = read_file(path, std::size_t{4} << 30);
  std::size_t line = 1;
  for (std::string_view rest = contents; !rest.empty();) {
    std::size_t length = skip_json_space(rest, 0);
    if (length == 0) {
      SavedReport saved = {.place = fmt::format("{}, line {}", path, line)};
      if (rest.front() != '{') refuse_report(saved.place, "this is not a JSON report");
      length = json_value_end(rest, 0);
      if (length == std::string_view::npos) {
        throw Refusal("merge.missing-shard",
                      saved.place + ": the report is cut off; run its shard again");
      }
      try {
        saved.report = parse_json(rest.substr(0, length));
      } catch (const Refusal& refusal) {
        refuse_report(saved.place, refusal.what());
      }
      if (!is_well_stamped(saved)) refuse_report(saved.place, "this is not the report of a shard");
      reports.push_back(std::move(saved));
    }
    line += std::count(rest.begin(), rest.begin() + length, '\n');
    rest.remove_prefix(length);
  }
}

void require_same_run(const SavedReport& first, const SavedReport& other) {
  // A shard that was stopped or refused before the end of its input cannot vouch for anything.
  const bool unread = other["input"].is_null() &&
                      other.report["verdict"].text() != to_string(Verdict::linearizable);
  const char* difference = nullptr;
  if (first["count"] != other["count"]) {
    difference = "another number of shards";
  } else if (first["settings"] != other["settings"]) {
    difference = "another model or other model flags";
  } else if (first["histories"] != other["histories"] ||
             (first["input"] != other["input"] && !unread)) {
    difference = "other input";
  }
  if (difference == nullptr) return;
  throw Refusal(
      "merge.foreign-shard",
      fmt::format("{} and {} are of different runs: one had {}; merge the reports of one run",
                  first.place, other.place, difference));
}

[[noreturn]] void refuse_missing(std::int64_t slot, const SavedReport& first, bool begun) {
  const std::int64_t count = first["count"].integer();
  const std::int64_t index = slot % count + 1;
  throw Refusal("merge.missing-shard",
                fmt::format("shard {0} of {1} {2}; run `check --shard {0}/{1}` again", index, count,
                            begun ? "stopped before its last history" : "has no report"));
}

}  // namespace

Merged merge_shards(std::span<const std::string> report_paths) {
  std::vector<SavedReport> reports;
  for (const std::string& path : report_paths) read_reports(path, reports);
  if (reports.empty()) throw Refusal("merge.missing-shard", "the files hold no report at all");
  const auto read_to_end =
      std::find_if(reports.begin(), reports.end(),
                   [](const SavedReport& saved) { return !saved["input"].is_null(); });
  const SavedReport& first = read_to_end == reports.end() ? reports.front() : *read_to_end;

  // A slot is a history's position in its batch, or else a shard's index less one. Every slot
  // below the greater of the two counts is filled exactly once.
  std::map<std::int64_t, const SavedReport*> slots;
  for (const SavedReport& saved : reports) {
    require_same_run(first, saved);
    const Value& position = saved["position"];
    const auto [holder, is_new] = slots.emplace(
        position.is_null() ? saved["index"].integer() - 1 : position.integer(), &saved);
    if (!is_new) {
      throw Refusal("merge.repeated-shard",
                    fmt::format("shard {} is in both {} and {}; give each shard's report once",
                                saved["index"].integer(), holder->second->place, saved.place));
    }
  }

  const std::int64_t count = first["count"].integer();
  Merged merged = {.is_batch = !first["histories"].is_null()};
  for (std::int64_t slot = 0; slot < std::max(count, first["histories"].integer()); ++slot) {
    if (!slots.contains(slot)) refuse_missing(slot, first, slot >= count);
    if (merged.is_batch && slot >= first["histories"].integer()) continue;
    merged.reports.push_back(slots[slot]->report);
    merged.reports.back().erase("shard");
  }
  if (!merged.is_batch) merged.reports = {join_shares(merged.reports)};
  return merged;
}

}  // namespace plumbline
