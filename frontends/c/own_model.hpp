#pragma once

// What the two kinds of model in <plumbline/model.h> and <plumbline/cells.h> have in common.

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include <plumbline/detail/rules.hpp>
#include <plumbline/model.h>

#include "boundary.hpp"

namespace plumbline::c {

struct CellStep;

/// A question with the parts of its answer that the caller gives through functions.
struct Question : plumbline_question {
  explicit Question(std::uint32_t about, typed::Action action = {}, std::uintptr_t handle = 0)
      : plumbline_question{
            .topic = about, .input = action.input, .output = action.output, .state = handle} {}

  /// Runs a function of ours for the caller, whose frames no exception may cross. The first is kept
  /// until the question is answered, and nothing is run after it. Returns whether `work` finished.
  template <class Work>
  static bool serve(plumbline_question* asked, Work work) noexcept {
    auto* question = static_cast<Question*>(asked);
    if (question == nullptr || question->failure) return false;
    try {
      work(*question);
    } catch (...) {
      question->failure = std::current_exception();
    }
    return !question->failure;
  }

  std::vector<plumbline_state> more;
  std::string text;
  bool has_text = false;
  std::exception_ptr failure;
  CellStep* cell_step = nullptr;  ///< set for a step on cells
};

/// The caller's function. It is told when the last model or result that uses it has gone.
class Answerer {
 public:
  explicit Answerer(const plumbline_own_model& model) : name(model.name), model_(model) {}
  Answerer(const Answerer&) = delete;
  Answerer& operator=(const Answerer&) = delete;
  ~Answerer();

  /// Returns the caller's status.
  int put(Question& question) const noexcept { return model_.answer(model_.context, &question); }
  /// Throws what ended the question, unless it was answered.
  static void require_answer(const Question& question, int status);
  void ask(Question& question) const { require_answer(question, put(question)); }

  [[nodiscard]] bool has_facts() const { return model_.has_facts != 0; }
  [[nodiscard]] bool parses() const { return model_.parses != 0; }

  const std::string name;

 private:
  plumbline_own_model model_;
};

/// What rules need to know of one check.
struct Binding {
  std::shared_ptr<const Answerer> answerer;
  /// For a model that parses, the calls with its numbers in place of their values.
  std::shared_ptr<const History> numbered;
};

/// The members of Rules that do not depend on how the model keeps its state.
class OwnRules : public typed::Rules {
 public:
  explicit OwnRules(Binding binding) : binding_(std::move(binding)) {}

  [[nodiscard]] std::string name() const override { return answerer().name; }
  [[nodiscard]] std::span<const std::uint32_t> keys() const override { return {}; }
  [[nodiscard]] Value key(std::uint32_t /*number*/) const override { return {}; }
  [[nodiscard]] std::string describe(typed::Action action) const override;
  [[nodiscard]] Spelling spell(typed::Action action) const override {
    return {"call", describe(action)};
  }

 protected:
  [[nodiscard]] const Answerer& answerer() const { return *binding_.answerer; }

  Binding binding_;
};

using MakeRules = std::function<std::unique_ptr<typed::Rules>(Binding)>;

/// Throws Refusal if a field that the model needs is NULL.
std::shared_ptr<const Answerer> answerer_of(const plumbline_own_model* model);
plumbline_model* own_model(const std::shared_ptr<const Answerer>& answerer, MakeRules make_rules);

}  // namespace plumbline::c
