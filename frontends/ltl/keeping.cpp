// Checks a history, and then checks it again on the product of its model and a formula.

#include <algorithm>
#include <utility>

#include <plumbline/builtin.hpp>
#include <plumbline/ltl/text.hpp>

#include "model/executor.hpp"
#include "product.hpp"
#include "search/tuning.hpp"

namespace plumbline::ltl {
namespace {

using Operations = std::optional<std::set<std::string>>;

/// A model joined with a formula. It has no monitor, and cannot restart in mid-history.
class ProductModel final : public BoundModel {
 public:
  ProductModel(std::unique_ptr<BoundModel> model, std::shared_ptr<const Program> program,
               Operations operations)
      : BoundModel(model->history()),
        model_(std::move(model)),
        program_(std::move(program)),
        operations_(std::move(operations)) {
    use_techniques(*this, {.merging = false, .tabulation = false, .windows = false});
  }

  [[nodiscard]] std::string name() const override { return model_->name(); }
  [[nodiscard]] std::string initial() const override { return model_->initial(); }
  // A built-in model may cut a subject further, as a set into its elements. The formula reads the
  // subject's whole state, which ties those parts together again.
  [[nodiscard]] Partitions partitions() const override {
    return is_builtin(*model_) ? BoundModel::partitions() : model_->partitions();
  }
  [[nodiscard]] std::string subject(ValueId key) const override {
    return is_builtin(*model_) ? BoundModel::subject(key) : model_->subject(key);
  }
  [[nodiscard]] std::unique_ptr<Machine> machine() const override {
    return product_machine(model_->machine(), *program_, [this](CallId call) {
      return !operations_ ||
             operations_->contains(std::string(history().values.text(history().operation[call])));
    });
  }
  [[nodiscard]] std::string describe(CallId call, bool with_output) const override {
    return model_->describe(call, with_output);
  }
  [[nodiscard]] std::optional<bool> produces(CallId source, CallId observer) const override {
    return model_->produces(source, observer);
  }

 private:
  std::unique_ptr<BoundModel> model_;
  std::shared_ptr<const Program> program_;
  Operations operations_;
};

/// Dropping a call changes the trace, so a shrunk history could break the formula for a reason of
/// its own.
Options options_for_product(Options options, const Result& plain) {
  options.shrink = false;
  if (plain.budget) options.budget = *plain.budget - std::min(plain.steps, *plain.budget);
  return options;
}

/// Takes over from the plain check what the product's does not repeat.
void add_plain_check(Result plain, Result& result) {
  result.budget = plain.budget;
  result.steps += plain.steps;
  result.search_seconds += plain.search_seconds;
  result.notes = std::move(plain.notes);
  result.reads_judged = plain.reads_judged;
  result.not_judged = std::move(plain.not_judged);
  result.formula = std::move(plain.formula);
  result.formula->broken = result.verdict == Verdict::violation;
}

/// Whether the subject's initial state breaks the formula; false if a limit forbids finding out.
bool fails_at_start(const BoundModel& product, Watch& watch, const Result& result) {
  try {
    Executor executor(product.machine(), watch);
    executor.load(entries_of(product.history(), result.subject_calls), Fidelity::exact);
    Successors starts;
    executor.machine().start(starts);
    return starts.empty();
  } catch (const Interrupted&) {
    return false;
  }
}

/// The explainer takes every illegal step for the model's doing.
void blame_formula(const BoundModel& product, Watch& watch, Result& result) {
  Explanation& explanation = *result.explanation;
  if (fails_at_start(product, watch, result)) {
    explanation = {.reason = "The initial state already makes the formula definitely false."};
    return;
  }
  explanation.reason.insert(0, "Every order makes the formula definitely false. ");
  explanation.conflict.reset();
  explanation.mistakes.clear();
}

class KeepingChecker final : public Checker {
 public:
  KeepingChecker(std::shared_ptr<const Checker> checker, std::string_view formula,
                 Operations operations)
      : checker_(std::move(checker)),
        text_(formula),
        operations_(std::move(operations)),
        program_(std::make_shared<const Program>(compile(parse_formula(formula).term()))) {
    if (!program_->subformulas[program_->root].refutable) {
      throw Refusal("ltl.never-false",
                    "no history can make this formula definitely false, so checking it would show "
                    "nothing; give `eventually` a deadline with `within[N]`");
    }
  }

  [[nodiscard]] Checked run(const History& history, const Options& options,
                            Watch& watch) const override {
    Checked plain = checker_->run(history, options, watch);
    plain.result.formula = {.text = text_};
    if (!plain.result) return plain;
    Checked checked{std::make_unique<ProductModel>(std::move(plain.model), program_, operations_)};
    checked.result = check(*checked.model, options_for_product(options, plain.result), watch);
    add_plain_check(std::move(plain.result), checked.result);
    if (checked.result.explanation) blame_formula(*checked.model, watch, checked.result);
    return checked;
  }

 private:
  std::shared_ptr<const Checker> checker_;
  std::string text_;
  Operations operations_;
  std::shared_ptr<const Program> program_;
};

}  // namespace

std::unique_ptr<Checker> keeping(std::shared_ptr<const Checker> checker, std::string_view formula,
                                 Operations operations) {
  return std::make_unique<KeepingChecker>(std::move(checker), formula, std::move(operations));
}

}  // namespace plumbline::ltl
