#pragma once

// Checks a history against a model that is chosen at run time: a built-in one or an ESS
// specification. <plumbline/plumbline.hpp> has check() for a model that you write.

#include <functional>
#include <memory>

#include <plumbline/detail/bound_model.hpp>
#include <plumbline/detail/watch.hpp>
#include <plumbline/options.hpp>
#include <plumbline/result.hpp>

namespace plumbline {

/// Decides a history and explains a violation. An exception from the model reaches the caller.
Result check(const BoundModel& model, const Options& options, Watch& watch);

/// Holds a result with the model that gave it, from which a page can be drawn.
struct Checked {
  std::unique_ptr<BoundModel> model;
  Result result;
};

/// Gives the subject of a call, as a small integer that means the same in every history.
using SubjectNames = std::function<ValueId(const History&, CallId)>;

/// Holds a built-in model or an ESS specification, ready for any history. It is safe from many
/// threads.
class Checker {
 public:
  Checker() = default;
  Checker(const Checker&) = delete;
  Checker& operator=(const Checker&) = delete;
  virtual ~Checker() = default;

  /// Checks a history within the limits that `watch` keeps. `history` must outlive what is
  /// returned. Throws Refusal if it has a call that the model does not know.
  [[nodiscard]] virtual Checked run(const History& history, const Options& options,
                                    Watch& watch) const = 0;

  /// A live check needs these two. The first joins the model to a history as run() does, and gives
  /// null if the model cannot be checked live. The second is empty if the subjects are the keys.
  [[nodiscard]] virtual std::unique_ptr<BoundModel> bind(const History& /*history*/,
                                                         Watch& /*watch*/) const {
    return nullptr;
  }
  [[nodiscard]] virtual SubjectNames subject_names() const { return {}; }
};

/// Checks a history. The timeout counts from this call. Throws Refusal if the history has a call
/// that the model does not know; a limit gives Verdict::unknown and no exception.
Result check(const Checker& checker, const History& history, const Options& options = {});

/// Runs `work` with at most `threads` threads; with 0, in the caller's own TBB arena.
void with_threads(unsigned threads, const std::function<void()>& work);

}  // namespace plumbline
