// The list of built-in models, and the Checker that runs any of them.

#include <array>
#include <utility>

#include <fmt/format.h>

#include <plumbline/builtin.hpp>
#include <plumbline/refusal.hpp>

#include "model/builtin/answers.hpp"
#include "model/builtin/builtin_model.hpp"
#include "model/builtin/definition.hpp"

namespace plumbline {
namespace builtin {
namespace {

constexpr std::array catalogue{
    &register_definition,
    &cas_register_definition,
    &multi_register_definition,
    &kv_definition,
    &mutex_definition,
    &counter_definition,
    &set_definition,
    &fifo_queue_definition,
    &unordered_queue_definition,
    &stack_definition,
    &priority_queue_definition,
    &list_append_definition,
    &bank_definition,
    &bank_overdraft_definition,
    &revisioned_kv_definition,
    &log_definition,
    &versioned_register_definition,
    &lock_definition,
};

const Definition& definition_named(std::string_view name) {
  for (const Definition* definition : catalogue) {
    if (definition->name == name) return *definition;
  }
  std::string known;
  for (const std::string_view other : builtin_names()) {
    known += fmt::format("{}{}", known.empty() ? "" : ", ", other);
  }
  throw Refusal("model.unknown",
                fmt::format("there is no built-in model `{}`; choose one of {}", name, known));
}

Value initial_for(const Definition& definition, const std::optional<Value>& given) {
  if (!given) return definition.usual_initial();
  if (definition.is_state == nullptr || definition.is_state(*given)) return *given;
  throw Refusal("model.initial",
                fmt::format("the initial state {} does not suit the model {}; give {}",
                            to_json(*given), definition.name, definition.state_form));
}

class BuiltinChecker final : public Checker {
 public:
  BuiltinChecker(const Definition& definition, const std::optional<Value>& initial,
                 const BuiltinOptions& choices)
      : definition_(with_answers(definition, choices)),
        initial_(initial_for(definition, initial)),
        choices_(choices) {}

  [[nodiscard]] std::unique_ptr<BoundModel> bind(const History& history,
                                                 Watch& watch) const override {
    std::unique_ptr<History> copy = interpreted(history, definition_, choices_, watch);
    auto model = definition_.bind(definition_, copy ? *copy : history, initial_);
    if (copy) dynamic_cast<BuiltinModel&>(*model).own(std::move(copy));
    return model;
  }

  [[nodiscard]] Checked run(const History& history, const Options& options,
                            Watch& watch) const override {
    const double began = watch.elapsed_seconds();
    auto model = bind(history, watch);
    const bool copied = &model->history() != &history;
    MemoryCharge copy(watch.memory());
    copy.set(copied ? history.bytes() : 0);
    const double binding = watch.elapsed_seconds() - began;
    Result result = check(*model, options, watch);
    result.search_seconds += binding;
    if (copied) result.counts = history.counts();
    if (!choices_.allow_vacuous) require_evidence(history, result);
    return {std::move(model), std::move(result)};
  }

 private:
  Definition definition_;
  Value initial_;
  BuiltinOptions choices_;
};

}  // namespace
}  // namespace builtin

std::span<const std::string_view> builtin_names() {
  static const auto names = [] {
    std::array<std::string_view, builtin::catalogue.size()> all;
    for (std::size_t i = 0; i < all.size(); ++i) all[i] = builtin::catalogue[i]->name;
    return all;
  }();
  return names;
}

std::unique_ptr<Checker> builtin_checker(std::string_view name, const std::optional<Value>& initial,
                                         const BuiltinOptions& options) {
  return std::make_unique<builtin::BuiltinChecker>(builtin::definition_named(name), initial,
                                                   options);
}

std::unique_ptr<BoundModel> bind_builtin(std::string_view name, const History& history,
                                         const std::optional<Value>& initial,
                                         const BuiltinOptions& options) {
  Watch watch{Options()};
  return builtin::BuiltinChecker(builtin::definition_named(name), initial, options)
      .bind(history, watch);
}

void require_evidence(const History& history, Result& result) {
  if (!result || result.counts.ok > 0 || history.ok_call_left_out) return;
  result.verdict = Verdict::unknown;
  result.limit = Limit::evidence;
  result.order.clear();
  result.decided_by.clear();
}

bool is_builtin(const BoundModel& model) {
  return dynamic_cast<const builtin::BuiltinModel*>(&model) != nullptr;
}

}  // namespace plumbline
