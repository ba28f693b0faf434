
#include <plumbline/builtin.hpp>
#include <plumbline/files.hpp>
#include <plumbline/page.hpp>
#include <plumbline/report.hpp>

#include "boundary.hpp"

using namespace plumbline;
using namespace plumbline::c;

struct plumbline_result {
  std::shared_ptr<const Checker> checker;
  std::shared_ptr<const History> history;
  Options options;
  Checked checked;
};

namespace {

char* owned_text(const std::string& text) {
  char* copy = strdup(text.c_str());
  if (copy == nullptr) throw std::bad_alloc();
  return copy;
}

Options options_of(const plumbline_options& given) {
  if (!(given.timeout >= 0)) throw Refusal("argument.timeout", "timeout must be 0 or more seconds");
  Options options{.threads = given.threads, .shrink = given.no_shrink == 0};
  if (given.budget != 0) options.budget = given.budget;
  if (given.timeout != 0) options.timeout = given.timeout;
  if (given.memory_limit != 0) options.memory_limit = given.memory_limit;
  return options;
}

}  // namespace

void plumbline_text_free(char* text) { std::free(text); }

plumbline_model* plumbline_model_builtin(const char* name, const char* initial, char** error) {
  const plumbline_builtin_options options{.initial = initial};
  return plumbline_model_builtin_with(name, &options, error);
}

plumbline_model* plumbline_model_builtin_with(const char* name,
                                              const plumbline_builtin_options* options,
                                              char** error) {
  return guarded(error, [&] {
    const plumbline_builtin_options given =
        options != nullptr ? *options : plumbline_builtin_options{};
    BuiltinOptions choices{.ignore_errors = given.ignore_errors != 0,
                           .allow_vacuous = given.allow_vacuous != 0};
    if (given.answers != nullptr) choices.set_answers(given.answers);
    return new plumbline_model{
        builtin_checker(required(name, "name"), json_argument(given.initial, "initial"), choices)};
  });
}

plumbline_model* plumbline_model_ess(const char* path, char** error) {
  return guarded(error, [&] {
    const auto specification = ess::Specification::load(required(path, "path"));
    return new plumbline_model{ess::make_checker(specification), specification};
  });
}

void plumbline_model_free(plumbline_model* model) { delete model; }

plumbline_result* plumbline_check(const plumbline_model* model, const plumbline_history* history,
                                  const plumbline_options* options, char** error) {
  return guarded(error, [&] {
    auto result = std::make_unique<plumbline_result>();
    result->checker = required(model, "model")->checker;
    result->history = required(history, "history")->calls;
    if (options != nullptr) result->options = options_of(*options);
    Watch watch(result->options);
    MemoryCharge held(watch.memory());
    held.set(result->history->bytes());
    with_threads(result->options.threads, [&] {
      result->checked = result->checker->run(*result->history, result->options, watch);
    });
    return result.release();
  });
}

int plumbline_result_verdict(const plumbline_result* result) {
  if (result == nullptr) return PLUMBLINE_REFUSED;
  const Verdict verdict = result->checked.result.verdict;
  if (verdict == Verdict::linearizable) return PLUMBLINE_LINEARIZABLE;
  return verdict == Verdict::violation ? PLUMBLINE_VIOLATION : PLUMBLINE_UNKNOWN;
}

const uint32_t* plumbline_result_order(const plumbline_result* result, size_t* length) {
  const bool passed = plumbline_result_verdict(result) == PLUMBLINE_LINEARIZABLE;
  if (length != nullptr) *length = passed ? result->checked.result.order.size() : 0;
  return passed ? result->checked.result.order.data() : nullptr;
}

char* plumbline_result_text(const plumbline_result* result, char** error) {
  return guarded(error, [&] {
    const Checked& checked = required(result, "result")->checked;
    return owned_text(text_report(checked.result, checked.model.get()));
  });
}

char* plumbline_result_json(const plumbline_result* result, char** error) {
  return guarded(error, [&] {
    const Checked& checked = required(result, "result")->checked;
    return owned_text(json_text(json_report(checked.result, checked.model.get())));
  });
}

int plumbline_result_write_page(const plumbline_result* result, const char* path, char** error) {
  return guarded(error, [&] {
    const Checked& checked = required(result, "result")->checked;
    write_file(required(path, "path"),
               lanes_page(*checked.model, checked.result, {.limits = result->options}));
  });
}

void plumbline_result_free(plumbline_result* result) { delete result; }
