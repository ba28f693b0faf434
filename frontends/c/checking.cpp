// The built-in models, checks and their results.

#include <atomic>

#include <fmt/format.h>

#include <plumbline/builtin.hpp>
#include <plumbline/files.hpp>
#include <plumbline/page.hpp>
#include <plumbline/report.hpp>

#include "batch.hpp"
#include "boundary.hpp"

using namespace plumbline;
using namespace plumbline::c;

struct plumbline_result {
  std::shared_ptr<const Checker> checker;
  std::shared_ptr<const History> history;
  Options limits;  ///< for drawing the page
  Checked checked;
};

struct plumbline_cancellation {
  std::atomic<bool> cancelled = false;
};

namespace {

char* owned_text(const std::string& text) {
  char* copy = strdup(text.c_str());
  if (copy == nullptr) throw std::bad_alloc();
  return copy;
}

Options limits_of(const plumbline_options& given) {
  if (!(given.timeout >= 0)) throw Refusal("argument.timeout", "timeout must be 0 or more seconds");
  Options options{.threads = given.threads, .shrink = given.no_shrink == 0};
  if (given.budget != 0) options.budget = given.budget;
  if (given.timeout != 0) options.timeout = given.timeout;
  if (given.memory_limit != 0) options.memory_limit = given.memory_limit;
  return options;
}

Options options_of(const plumbline_check_options& given) {
  Options options = limits_of(given.limits);
  options.audit_facts = given.audit_facts != 0;
  if (given.cancellation != nullptr) options.cancel = &given.cancellation->cancelled;
  if (given.on_progress != nullptr) {
    options.progress = [given](const Progress& now) {
      const plumbline_progress progress{now.calls_done, now.calls, now.steps};
      given.on_progress(given.context, &progress);
    };
  }
  if (given.on_violation != nullptr) {
    options.on_violation = [given] { given.on_violation(given.context); };
  }
  return options;
}

/// Returns the file that a path stands for, which may be the directory of one run.
std::string history_at(const std::string& path) {
  const std::vector<BatchFile> files = list_histories({&path, 1}).files;
  if (files.size() > 1) {
    throw Refusal("argument.path",
                  fmt::format("{} holds {} histories; check each by itself", path, files.size()));
  }
  if (const auto& refusal = files[0].refusal) {
    throw Refusal(refusal->code(), path + ": " + refusal->what());
  }
  return files[0].path;
}

CheckedFile check_paths(std::vector<std::string> paths, const FileCheck& check) {
  for (std::string& path : paths) path = history_at(path);
  if (paths.size() != 1) return check_joined(paths, check);
  try {
    return check_file(paths[0], check);
  } catch (const Refusal& refusal) {
    throw Refusal(refusal.code(), paths[0] + ": " + refusal.what());
  }
}

std::string page_of(const plumbline_result& result) {
  if (!result.checked.model) {
    throw Refusal("page.unread", "a limit ended the check before there was anything to draw");
  }
  return lanes_page(*result.checked.model, result.checked.result, {.limits = result.limits});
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
    const plumbline_builtin_options given = or_defaults(options);
    BuiltinOptions choices{.ignore_errors = given.ignore_errors != 0,
                           .allow_vacuous = given.allow_vacuous != 0};
    if (given.answers != nullptr) choices.set_answers(given.answers);
    return new plumbline_model{
        builtin_checker(required(name, "name"), json_argument(given.initial, "initial"), choices),
        name};
  });
}

plumbline_model* plumbline_model_ess(const char* path, char** error) {
  return guarded(error, [&] {
    const auto specification = ess::Specification::load(required(path, "path"));
    return new plumbline_model{ess::make_checker(specification), path, specification};
  });
}

void plumbline_model_free(plumbline_model* model) { delete model; }

plumbline_cancellation* plumbline_cancellation_new(char** error) {
  return guarded(error, [] { return new plumbline_cancellation; });
}

void plumbline_cancel(plumbline_cancellation* cancellation) {
  if (cancellation != nullptr) cancellation->cancelled = true;
}

void plumbline_cancellation_free(plumbline_cancellation* cancellation) { delete cancellation; }

plumbline_result* plumbline_check(const plumbline_model* model, const plumbline_history* history,
                                  const plumbline_options* options, char** error) {
  const plumbline_check_options all{or_defaults(options)};
  return plumbline_check_with(model, history, &all, error);
}

plumbline_result* plumbline_check_with(const plumbline_model* model,
                                       const plumbline_history* history,
                                       const plumbline_check_options* options, char** error) {
  return guarded(error, [&] {
    const plumbline_check_options given = or_defaults(options);
    auto result = std::make_unique<plumbline_result>();
    result->checker = required(model, "model")->checker;
    result->history = required(history, "history")->calls;
    result->limits = limits_of(given.limits);
    const Options chosen = options_of(given);
    Watch watch(chosen);
    MemoryCharge held(watch.memory());
    held.set(result->history->bytes());
    try {
      with_threads(chosen.threads, [&] {
        result->checked = result->checker->run(*result->history, chosen, watch);
      });
    } catch (const Interrupted& interrupted) {
      // The limit came while the model was being joined to the history.
      result->checked.result = {
          .limit = interrupted.limit(), .model = model->name, .counts = result->history->counts()};
    }
    return result.release();
  });
}

plumbline_result* plumbline_check_files(const plumbline_model* model, const char* const* paths,
                                        size_t count, const plumbline_read_options* reading,
                                        const plumbline_check_options* options, char** error) {
  return guarded(error, [&] {
    const plumbline_check_options given = or_defaults(options);
    const FileCheck check{.checker = required(model, "model")->checker,
                          .model = model->name,
                          .specification = model->specification,
                          .reading = reading_of(*model, reading),
                          .options = options_of(given)};
    CheckedFile file = check_paths(paths_of(paths, count), check);
    return new plumbline_result{check.checker,
                                std::move(file.history),
                                limits_of(given.limits),
                                {std::move(file.model), std::move(file.result)}};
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

char* plumbline_result_page(const plumbline_result* result, char** error) {
  return guarded(error, [&] { return owned_text(page_of(*required(result, "result"))); });
}

int plumbline_result_write_page(const plumbline_result* result, const char* path, char** error) {
  return guarded(error,
                 [&] { write_file(required(path, "path"), page_of(*required(result, "result"))); });
}

void plumbline_result_free(plumbline_result* result) { delete result; }
