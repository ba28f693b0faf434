// Judging view reads against their definition, tried in full on random transition tables.

#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <doctest/doctest.h>

#include "search/decide.hpp"
#include "support/paths.hpp"
#include "support/table_model.hpp"
#include "views/table_rules.hpp"

namespace plumbline::ess {
namespace {

struct PlainRead {
  CallId call = no_call;
  int client = 0;
  std::size_t view = 0;
  Instant invoked = 0;
  Instant returned = 0;
  std::vector<std::string> rows;
};

/// Subjects `a` and `b` on a random table. View 0 is read_your_writes, and view 1 eventual.
struct Scene {
  testing::Table table;
  std::vector<Call> commands;
  std::vector<PlainRead> reads;
  std::vector<std::vector<Visibility>> visibilities;  ///< by subject and view, then by state
  std::uint64_t settle = 0;
  bool joint = false;         ///< all commands lie in one partition, and some name no subject
  bool crosses_rows = false;  ///< a call may change a row that it does not name

  [[nodiscard]] Visibility visibility(std::string_view subject, std::size_t view,
                                      StateId state) const {
    return visibilities[view + (subject == "a" ? 0 : 2)][state];
  }
};

/// Every (placed calls, state) of one subject that lies on a complete order.
class LiveStates {
 public:
  LiveStates(const Scene& scene, const std::string& subject, bool possible)
      : scene_(scene), subject_(subject), possible_(possible) {
    for (const Call& call : scene.commands) {
      if (scene.joint || call.key == subject) calls_.push_back(call);
    }
    for (const Successor start : scene.table.starts) {
      if (start.certain || possible) is_live(0, start.state);
    }
  }

  /// The anomaly, or nothing.
  [[nodiscard]] std::string judge(const PlainRead& read, bool shown, bool settled) const {
    bool timely_agrees = false;
    std::set<std::pair<unsigned, StateId>> tried;
    for (const auto& [configuration, live] : seen_) {
      const auto [placed, state] = configuration;
      const Visibility visibility = scene_.visibility(subject_, read.view, state);
      const bool agrees = visibility == (shown ? Visibility::shown : Visibility::hidden) ||
                          visibility == Visibility::either ||
                          (visibility == Visibility::unsure && possible_);
      if (!live || !agrees) continue;
      bool timely = true;
      for (std::size_t i = 0; i < calls_.size(); ++i) {
        timely &= (placed >> i & 1) == 0 || calls_[i].invoked <= read.returned;
      }
      if (settled
              ? placed == all()
              : timely && (read.view == 1 || ends_without_own_write(read, placed, state, tried)))
        return {};
      timely_agrees |= timely;
    }
    return settled ? "not-converged" : timely_agrees ? "stale-read" : "future-read";
  }

 private:
  static bool precedes(const Call& call, Instant invoked) {
    return call.status == Status::ok && call.returned < invoked;
  }
  [[nodiscard]] unsigned all() const { return (1U << calls_.size()) - 1; }

  /// Calls `visit` with each call that can come next, and the state after it.
  template <class Visit>
  void for_each_move(unsigned placed, StateId state, const Visit& visit) const {
    for (std::size_t i = 0; i < calls_.size(); ++i) {
      bool eligible = (placed >> i & 1) == 0;
      for (std::size_t j = 0; j < calls_.size(); ++j) {
        eligible &= (placed >> j & 1) != 0 || !precedes(calls_[j], calls_[i].invoked);
      }
      if (!eligible) continue;
      if (calls_[i].status != Status::ok) visit(i, state);
      for (const Successor next : scene_.table.rows[calls_[i].input.integer()][state]) {
        if (next.certain || possible_) visit(i, next.state);
      }
    }
  }

  bool is_live(unsigned placed, StateId state) {
    if (const auto known = seen_.find({placed, state}); known != seen_.end()) return known->second;
    bool live = placed == all();
    for_each_move(placed, state,
                  [&](std::size_t i, StateId next) { live |= is_live(placed | 1U << i, next); });
    return seen_[{placed, state}] = live;
  }

  /// Whether the order can be completed with no call that the read has to reflect.
  bool ends_without_own_write(const PlainRead& read, unsigned placed, StateId state,
                              std::set<std::pair<unsigned, StateId>>& tried) const {
    bool ends = placed == all();
    if (ends || !tried.emplace(placed, state).second) return ends;
    for_each_move(placed, state, [&](std::size_t i, StateId next) {
      const std::set both = {scene_.visibility(subject_, read.view, state),
                             scene_.visibility(subject_, read.view, next)};
      const bool flips = both == std::set{Visibility::hidden, Visibility::shown} ||
                         (!possible_ && next != state && both.contains(Visibility::unsure));
      const bool own = calls_[i].client == read.client && precedes(calls_[i], read.invoked) &&
                       (calls_[i].key == subject_ || (scene_.crosses_rows && flips));
      ends = ends || (!own && ends_without_own_write(read, placed | 1U << i, next, tried));
    });
    return ends;
  }

  const Scene& scene_;
  std::string subject_;
  bool possible_;
  std::vector<Call> calls_;
  std::map<std::pair<unsigned, StateId>, bool> seen_;
};

bool is_settled(const Scene& scene, const PlainRead& read) {
  const auto quiet = [&](const PlainRead& one) {
    return std::all_of(scene.commands.begin(), scene.commands.end(), [&](const Call& call) {
      return (call.status == Status::ok ? call.returned : call.invoked) < one.invoked;
    });
  };
  const auto earlier =
      std::count_if(scene.reads.begin(), scene.reads.end(), [&](const PlainRead& other) {
        return other.client == read.client && other.view == read.view && quiet(other) &&
               std::pair(other.invoked, other.call) < std::pair(read.invoked, read.call);
      });
  return read.view == 1 && quiet(read) && static_cast<std::uint64_t>(earlier) >= scene.settle;
}

using Subjects = std::map<std::string, LiveStates>;

Subjects subjects_of(const Scene& scene, bool possible) {
  Subjects subjects;
  for (const Call& call : scene.commands) {
    if (call.key != "") subjects.try_emplace(call.key->text(), scene, call.key->text(), possible);
  }
  return subjects;
}

std::string in_words(CallId call, const std::string& subject, bool shown,
                     const std::string& anomaly) {
  return std::to_string(call) + (shown ? " shows " : " hides ") + subject + ": " + anomaly;
}

std::string first_anomaly(const Scene& scene, bool possible) {
  const Subjects subjects = subjects_of(scene, possible);
  for (const PlainRead& read : scene.reads) {
    std::set<std::string> rows;
    for (const std::string& row : read.rows) {
      if (!rows.insert(row).second) return in_words(read.call, row, true, "duplicate-row");
    }
    for (const std::string& row : rows) {
      if (!subjects.contains(row)) return in_words(read.call, row, true, "future-read");
    }
    for (const auto& [name, states] : subjects) {
      const std::string anomaly = states.judge(read, rows.contains(name), is_settled(scene, read));
      if (!anomaly.empty()) return in_words(read.call, name, rows.contains(name), anomaly);
    }
  }
  return {};
}

/// Most rows are chosen to be right, so that many scenes pass and a fault is seldom the first.
Scene random_scene(std::mt19937_64& random) {
  const auto below = [&](std::uint64_t end) { return static_cast<int>(random() % end); };
  const unsigned calls = 1 + below(11);
  const unsigned subjects_apart = calls > 8 ? 2U : 1U + below(2);
  const testing::TableCase made =
      testing::random_table_case(random, {.calls = calls, .subjects = subjects_apart});
  Scene scene{.table = made.table,
              .settle = random() % 3,
              .joint = subjects_apart == 1 && below(3) > 0,
              .crosses_rows = below(2) == 0};
  for (CallId id = 0; id < made.history.size(); ++id) {
    Call call = made.history.call(id);
    call.client = below(3);
    call.key = std::array{"a", "b", ""}[scene.joint ? below(3) : call.key->integer()];
    scene.commands.push_back(call);
  }
  scene.visibilities.resize(4);
  for (std::vector<Visibility>& visibilities : scene.visibilities) {
    for (std::size_t state = 0; state < scene.table.rows[0].size(); ++state) {
      visibilities.push_back(static_cast<Visibility>(below(12) == 0 ? 2 + 2 * below(2) : below(2)));
    }
  }
  for (int count = 1 + below(24); count > 0; --count) {
    const Instant invoked = 90 + below(2 * calls + 40);
    scene.reads.push_back({static_cast<CallId>(calls + scene.reads.size()), below(3), random() % 2,
                           invoked, invoked + below(6)});
  }
  const Subjects subjects = subjects_of(scene, true);
  for (PlainRead& read : scene.reads) {
    for (const auto& [name, states] : subjects) {
      bool shown = below(2) == 0;
      if (below(8) != 0 && !states.judge(read, shown, is_settled(scene, read)).empty())
        shown = !shown;
      if (shown) read.rows.push_back(name);
    }
    if (below(200) == 0) read.rows.emplace_back(below(2) == 0 ? "a" : "stranger");
  }
  return scene;
}

/// Nothing if the commands alone are no pass.
std::optional<Result> judge_scene(const Scene& scene, const Options& options) {
  History history;
  std::vector<ValueId> keys;
  for (const Call& call : scene.commands) {
    const CallId id = history.add(call);
    keys.push_back(history.key[scene.joint ? 0 : id]);
  }
  std::vector<std::vector<ValueId>> rows(scene.reads.size());
  ViewRules rules = table_rules(
      history,
      [&](StateId state, QueryId query, ValueId row) {
        return scene.visibility(history.values.text(row), query, state);
      },
      scene.crosses_rows ? Bearing::may_change : Bearing::unrelated);
  rules.settle = scene.settle;
  for (const PlainRead& read : scene.reads) {
    history.add({read.client, "read", "", 0, 0, read.invoked, read.returned});
    std::vector<ValueId>& own = rows[rules.reads.size()];
    for (const std::string& row : read.rows) own.push_back(history.values.intern(Value(row)));
    rules.reads.push_back({read.call, static_cast<QueryId>(read.view), own});
    keys.push_back(left_out);
  }
  const auto model = testing::bind_table(scene.table, history);
  const Partitions partitions = partition_by(history, keys);
  Watch watch(options);
  Result result = decide_all(*model, partitions, options, watch);
  if (!result) return std::nullopt;
  judge_reads(*model, partitions, rules, options, watch, result);
  return result;
}

std::string in_words(const Result& result) {
  if (!result.read) return {};
  return in_words(result.read->call, result.read->subject, result.read->shown,
                  result.read->anomaly);
}

TEST_CASE("view reads are judged as brute force judges them") {
  std::map<std::string, unsigned> seen;
  for (unsigned seed = 0; seed < testing::scaled(6000); ++seed) {
    CAPTURE(seed);
    std::mt19937_64 random(seed);
    const Scene scene = random_scene(random);
    const std::optional<Result> result = judge_scene(scene, {});
    if (!result) continue;
    const std::string anomaly = first_anomaly(scene, true);
    const Verdict expected = !anomaly.empty()                      ? Verdict::violation
                             : first_anomaly(scene, false).empty() ? Verdict::linearizable
                                                                   : Verdict::unknown;
    REQUIRE(in_words(*result) == anomaly);
    REQUIRE(result->verdict == expected);
    ++seen[result->read ? result->read->anomaly : std::string(to_string(expected))];

    const std::uint64_t budget = random() % (result->steps + 1);
    const std::optional<Result> hurried = judge_scene(scene, {.budget = budget, .shrink = false});
    if (!hurried) continue;
    REQUIRE(hurried->steps <= budget);
    REQUIRE((hurried->verdict == expected || hurried->verdict == Verdict::unknown));
  }
  CHECK(seen.size() == 6);
  for (const auto& each : seen) CHECK(each.second > testing::scaled(10));
}

}  // namespace
}  // namespace plumbline::ess
