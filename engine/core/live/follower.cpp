#include "live/follower.hpp"

#include <algorithm>
#include <new>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include <plumbline/refusal.hpp>

#include "cells/program.hpp"
#include "explain/words.hpp"
#include "live/possible_states.hpp"
#include "live/settling.hpp"

namespace plumbline::live {
namespace {

bool ends_the_check(const Result& result) {
  return result.limit == Limit::timeout || result.limit == Limit::cancelled ||
         result.limit == Limit::memory;
}

}  // namespace

Follower::Follower(Feed& feed, const Checker& checker, const LiveOptions& options, Watch& watch)
    : feed_(feed),
      checker_(checker),
      options_(options),
      watch_(watch),
      sizes_(options.window),
      window_(feed, checker, watch),
      charge_(watch.memory()),
      quiet_{.witness = false,
             .shrink = options.limits.shrink,
             .audit_facts = options.limits.audit_facts},
      full_at_(sizes_.window) {}

void Follower::advance() {
  unchecked_ = true;
  calls_ += window_.calls.size() - window_.size();
  window_.extend();
  const auto faults = std::max<std::ptrdiff_t>(std::ssize(window_.calls.nemesis) - most_faults, 0);
  if (window_.size() + faults >= full_at_) examine(Occasion::full);
}

bool Follower::probe_is_due() const {
  return unchecked_ && std::chrono::steady_clock::now() >= next_probe_;
}

void Follower::probe() {
  if (unchecked_) examine(Occasion::probe);
}

void Follower::finish() {
  window_.close();
  window_.extend();
  examine(Occasion::last);
}

void Follower::stop(Limit limit) {
  if (ended()) return;
  auto unknown = std::make_unique<Finding>();
  unknown->result.limit = limit;
  unknown->result.model = window_.sample().name();
  unknown->result.initial = window_.sample().initial();
  unknown->result.notes = {fmt::format(
      "The first {} calls had been checked, and showed no violation.", calls_checked_.load())};
  conclude(std::move(unknown));
}

void Follower::examine(Occasion occasion) {
  const auto began = std::chrono::steady_clock::now();
  unchecked_ = false;
  window_.probing = occasion == Occasion::probe;
  try {
    examine_patiently(occasion);
  } catch (const Interrupted& interrupted) {
    stop(interrupted.limit());
  } catch (const std::bad_alloc&) {
    stop(Limit::memory);
  }
  const auto now = std::chrono::steady_clock::now();
  next_probe_ = now + std::max<std::chrono::nanoseconds>(probe_interval, (now - began) / 2);
}

/// A call in flight that the model refuses may yet get its argument, or fail.
void Follower::examine_patiently(Occasion occasion) {
  using Waiting = Window::Waiting;
  if (window_.waiting == Waiting::for_all) window_.waiting = Waiting::for_none;
  while (true) {
    try {
      return examine_once(occasion);
    } catch (const Refusal& refusal) {
      const bool of_a_call = refusal.code() == "model.value";
      if (!of_a_call || occasion == Occasion::last || window_.waiting == Waiting::for_all) throw;
    }
    std::vector<CallId> ended_calls = window_.awake();
    std::erase_if(ended_calls, [&](CallId call) { return in_flight(window_.calls, call); });
    window_.bind(std::move(ended_calls)).model->prepare(watch_);
    window_.waiting = window_.waiting == Waiting::for_none ? Waiting::for_bare : Waiting::for_all;
  }
}

void Follower::examine_once(Occasion occasion) {
  feed_.screen_keys();
  if (occasion == Occasion::last && past_.empty()) return finish_undropped();
  if (occasion == Occasion::full) window_.retire_beyond(sizes_.resting);
  const std::size_t waiting = review_calls_in_flight();
  examine_lost();
  bool unshelved = false;
  for (unsigned failures = 0; !ended();) {
    std::unique_ptr<Attempt> tried = resume();
    if (!tried) {
      examine_lost();
      continue;
    }
    decide(*tried, occasion);
    const Result& result = tried->result;
    if (ends_the_check(result)) throw Interrupted(*result.limit);
    if (result) {
      calls_checked_ = calls_ - waiting;
      if (occasion == Occasion::full) steps_ += result.steps;
      if (occasion == Occasion::last) conclude(std::move(tried));
      if (occasion == Occasion::full) drop(std::move(tried));
      return;
    }
    if (window_.provisional) return;
    const CallId fault = call_at_fault(result);
    const ValueId subject = tried->bound.view->subject_of[fault];
    if (result.verdict == Verdict::unknown && occasion == Occasion::probe) {
      unchecked_ = result.limit == Limit::budget && !options_.limits.budget;
      ++undecided_probes_;
      return;
    }
    feed_.screen_values();
    if (window_.has_shelved(subject)) {
      // Trying them all is slow, and a plain violation needs none of them.
      const bool may_prove = result.verdict == Verdict::violation && past_.find(subject) != nullptr;
      const bool first = !std::exchange(unshelved, true);
      if (first && may_prove && seek_proof(suspect(std::move(tried)), Effort::quick)) return;
      window_.unshelve(first ? subject : left_out);
      continue;
    }
    if (result.verdict == Verdict::unknown) {
      doubt(*result.limit, fmt::format("The calls around {} were not decided.",
                                       explaining::mention(tried->sequel->model(), fault)));
      abandon(*tried, subject, never);
    } else if (past_.find(subject) == nullptr) {
      conclude(std::move(tried));
    } else {
      pursue(std::move(tried), ++failures <= most_failures_pursued);
    }
  }
}

/// No call that took effect has been dropped, so this is the check of a whole history.
void Follower::finish_undropped() {
  std::vector<CallId> all(window_.size());
  std::iota(all.begin(), all.end(), 0);
  auto finding = std::make_unique<Finding>(window_.view(std::move(all)));
  feed_.screen_values();
  Options options = quiet_;
  options.budget = options_.limits.budget;
  options.on_violation = [this] { announce(); };
  Checked checked = checker_.run(finding->view->calls, options, watch_);
  finding->model = std::move(checked.model);
  finding->result = std::move(checked.result);
  conclude(std::move(finding));
}

/// Null if calls of lost subjects had first to be set aside.
std::unique_ptr<Follower::Attempt> Follower::resume() {
  auto tried = std::make_unique<Attempt>(window_.bind(window_.awake()));
  const View& view = *tried->bound.view;
  std::unique_ptr<BoundModel>& real = tried->bound.model;
  tried->subjects = partition_by(real->history(), view.subject_of);
  if (set_lost_aside(*tried)) return nullptr;

  tried->starts = std::make_unique<Starts>(past_, view.subject_of, tried->subjects);
  auto& resumable = dynamic_cast<Resumable&>(*real);
  if (resumable.mixes_spellings(spellings_) && !past_.empty()) {
    doubt(Limit::dropped,
          "A string of the initial state has come both as a string and as a keyword.");
    throw Interrupted(Limit::dropped);
  }
  if (window_.reads_dropped_calls_otherwise()) {
    doubt(Limit::dropped,
          "Updates that were invoked with nil are now read otherwise than when some were dropped.");
  }
  resumable.resume(*tried->starts);
  const bool on_cells = dynamic_cast<const cells::Program*>(real.get()) != nullptr;
  tried->sequel = (on_cells ? cell_sequel : whole_state_sequel)(std::move(real), setting(*tried));
  return tried;
}

void Follower::decide(Attempt& attempt, Occasion occasion) {
  const View& view = *attempt.bound.view;
  const BoundModel& model = attempt.sequel->model();
  if (occasion != Occasion::probe) feed_.screen_values();
  Options options = quiet_;
  options.witness = occasion == Occasion::full;
  // The proof of a violation on cells starts from the calls that shrinking leaves.
  options.shrink |= dynamic_cast<const cells::Program*>(&model) != nullptr && !past_.empty();
  if (past_.empty() && !window_.provisional &&
      std::ranges::count(window_.standing, Standing::shelved) == 0) {
    options.on_violation = [&] {
      feed_.screen_values();
      announce();
    };
  }
  const std::uint64_t steps = steps_a_window + steps_a_call * view.calls.size();
  options.budget = options_.limits.budget.value_or(
      occasion == Occasion::probe ? steps / 10 << std::min(undecided_probes_, 16U) : steps);
  MemoryCharge held(watch_.memory());
  held.set(view.calls.bytes() - view.calls.values.bytes());
  attempt.result = check(model, options, watch_);
  if (const CallId missed = attempt.starts->missed; missed != no_call) {
    doubt(Limit::dropped, explaining::mention(model, missed) +
                              " needs a part of the state that had been forgotten.");
  }
}

bool Follower::set_lost_aside(const Attempt& attempt) {
  const View& view = *attempt.bound.view;
  bool any = false;
  for (std::size_t p = 0; p < attempt.subjects.size(); ++p) {
    const bool was_known = past_.find(attempt.subjects.keys[p]) != nullptr;
    past_.recall(view.calls.values, attempt.subjects.keys[p]);
    const SubjectPast* past = past_.find(attempt.subjects.keys[p]);
    if (past == nullptr || past->state.has_value()) continue;
    for (const CallId call : attempt.subjects[p])
      window_.standing[view.origin[call]] = Standing::lost;
    any = true;
    if (was_known) continue;
    doubt(Limit::dropped, explaining::mention(*attempt.bound.model, attempt.subjects[p].front()) +
                              " is on a subject whose state had been forgotten.");
  }
  return any;
}

/// Returns how many calls began since the first one that keeps others out of a view.
std::size_t Follower::review_calls_in_flight() {
  std::size_t waiting = 0;
  for (CallId call = 0; call < window_.size(); ++call) {
    if (waiting == 0 && window_.must_wait_for(call)) waiting = window_.size() - call;
    if (waiting > sizes_.overdue) {
      doubt(Limit::dropped,
            fmt::format("The call at {} has been in flight for too long, and only its "
                        "completion can say what it did.",
                        window_.calls.place(call)));
      throw Interrupted(Limit::dropped);
    }
    if (window_.standing[call] != Standing::trusted || in_flight(window_.calls, call)) continue;
    // The carried state rests on its being unanswered, with the argument that it was taken to have.
    window_.standing[call] = Standing::used;
    if (window_.calls.status[call] == Status::unanswered && !is_bare(window_.calls, call)) continue;
    doubt(Limit::dropped,
          fmt::format("The call at {} ended after the calls around its start had been dropped.",
                      window_.calls.place(call)));
  }
  return waiting;
}

Suspicion Follower::suspect(std::unique_ptr<Attempt> failed) const {
  Suspicion suspicion = suspicion_of(window_, *failed->bound.view, failed->result);
  suspicion.fails_first &= !doubt_;
  failed.reset();
  return suspicion;
}

/// The calls fail from the carried state. That is a violation only if they do so from any other.
void Follower::pursue(std::unique_ptr<Attempt> failed, bool thoroughly) {
  const std::string words =
      explaining::mention(failed->sequel->model(), call_at_fault(failed->result));
  const Suspicion suspicion = suspect(std::move(failed));
  if (seek_proof(suspicion, Effort::thorough)) return;
  doubt(Limit::dropped, words +
                            " cannot follow the order that was chosen for the dropped calls. It "
                            "may be a violation, but the calls that were kept do not prove that.");
  const Instant until = thoroughly ? window_.calls.returned[suspicion.failing] : never;
  if (const auto again = resume()) abandon(*again, suspicion.subject, until);
}

/// Gives up on a subject's calls that began by `until`, so that its later ones can be checked.
void Follower::abandon(Attempt& attempt, ValueId subject, Instant until) {
  const View& view = *attempt.bound.view;
  const History& calls = attempt.sequel->model().history();
  std::vector<CallId> early;
  for (CallId call = 0; call < calls.size(); ++call) {
    if (view.subject_of[call] == subject && calls.status[call] != Status::failed &&
        calls.invoked[call] <= until) {
      early.push_back(call);
    }
  }
  if (!attempt.sequel->abandon(subject, early)) return;
  SubjectPast& past = past_.open(calls.values, subject);
  for (const CallId call : early) {
    const bool over = calls.status[call] == Status::ok && calls.returned[call] <= until;
    window_.standing[view.origin[call]] = over ? Standing::dropped : Standing::used;
    past.dropped_until =
        std::max(past.dropped_until, (over ? calls.returned : calls.invoked)[call] + 1);
  }
}

void Follower::examine_lost() {
  for (const Suspicion& suspicion : lost_subjects(window_)) {
    past_.recall(window_.calls.values, suspicion.subject);
    if (seek_proof(suspicion, Effort::thorough)) return;
  }
}

void Follower::drop(std::unique_ptr<Attempt> passed) {
  settle(window_, passed->bound, *passed->sequel, setting(*passed), passed->result.order);
  passed.reset();
  settle_lost(window_, past_, sizes_);
  note_elements(window_, past_, watch_);
  carry_possible_states(window_, past_, watch_);
  window_.drop(past_, options_.on_drop);
  past_.forget_beyond(sizes_.past_bytes);
  if (!charge_.set(past_.bytes())) throw Interrupted(Limit::memory);
  undecided_probes_ = 0;

  // What stays is checked or copied again with the next window, so that is at least as large.
  const auto active =
      static_cast<std::size_t>(std::ranges::count(window_.standing, Standing::active));
  full_at_ = window_.size() + std::max({sizes_.window - std::min(active, sizes_.window / 2), active,
                                        window_.size() / 4, past_.bytes() / past_bytes_a_call});
}

bool Follower::seek_proof(const Suspicion& suspicion, Effort effort) {
  Options options = quiet_;
  options.on_violation = [this] { announce(); };
  std::unique_ptr<Finding> proof = prove(window_, past_, suspicion, effort, options, watch_);
  if (!proof) {
    watch_.require_time();
    return false;
  }
  conclude(std::move(proof));
  return true;
}

void Follower::announce() {
  if (!std::exchange(announced_, true) && options_.limits.on_violation)
    options_.limits.on_violation();
}

void Follower::doubt(Limit limit, const std::string& reason) {
  if (doubt_) return;
  doubt_.emplace(limit, reason);
  if (options_.on_unknown) options_.on_unknown(reason);
}

void Follower::conclude(std::unique_ptr<Attempt> attempt) {
  const BoundModel* model = &attempt->sequel->model();
  auto finding = std::make_unique<Finding>();
  finding->result = std::move(attempt->result);
  finding->model = {std::shared_ptr<Attempt>(std::move(attempt)), model};
  conclude(std::move(finding));
}

void Follower::conclude(std::unique_ptr<Finding> finding) {
  Result& result = finding->result;
  if (result.verdict == Verdict::violation) announce();
  const CallCounts all = window_.counts();
  const std::size_t kept = finding->model ? finding->model->history().size() : 0;
  const std::size_t others = all.ok + all.failed + all.unanswered - kept;
  result.counts = all;
  result.budget = options_.limits.budget;
  result.steps += steps_;
  result.partitions = std::max(result.partitions, past_.subjects());
  if (finding->model && others > 0 && !result) {
    result.notes.push_back(fmt::format(
        "The check was live. The explanation and the page have only {} of the calls.", kept));
  }
  if (result && all.ok == 0) {
    const History no_calls;
    result.limit = checker_.run(no_calls, quiet_, watch_).result.limit;
    if (result.limit) result.verdict = Verdict::unknown;
  }
  if (doubt_ && result.verdict != Verdict::violation) {
    result.notes.insert(result.notes.begin(), doubt_->second);
    result.verdict = Verdict::unknown;
    result.limit = result.limit.value_or(doubt_->first);
    result.decided_by.clear();
  }
  finding_ = std::move(finding);
}

}  // namespace plumbline::live
