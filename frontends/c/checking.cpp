// The built-in models, checks, live checks and their results.

#include <atomic>
#include <mutex>

#include <fmt/format.h>

#include <plumbline/builtin.hpp>
#include <plumbline/files.hpp>
#include <plumbline/live.hpp>
#include <plumbline/page.hpp>
#include <plumbline/report.hpp>

#include "batch.hpp"
#include "boundary.hpp"

using namespace plumbline;
using namespace plumbline::c;

struct plumbline_result {
  std::shared_ptr<const void> basis;  ///< keeps the model alive, and all that it refers to
  const BoundModel* model;            ///< null if a limit ended the check too early
  Result result;
  Options limits;  ///< for drawing the page
};

struct plumbline_live {
  struct Attached {
    Attached(std::shared_ptr<Recorder> source, const plumbline_model& model, LiveOptions options)
        : recorder(std::move(source)),
          check(*recorder, model.checker, noting_doubt(std::move(options))) {}

    LiveOptions noting_doubt(LiveOptions options) {
      options.on_unknown = [this](const std::string& reason) {
        const std::lock_guard lock(mutex);
        doubt = reason;
      };
      return options;
    }

    std::mutex mutex;  ///< for `doubt`
    std::optional<std::string> doubt;
    std::shared_ptr<Recorder> recorder;
    LiveCheck check;
  };

  std::shared_ptr<Attached> attached;
  Options limits;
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

plumbline_result* result_of(const plumbline_model& model, std::shared_ptr<const History> history,
                            std::shared_ptr<const BoundModel> bound, Result result,
                            const plumbline_options& limits) {
  struct Basis {
    std::shared_ptr<const Checker> checker;
    std::shared_ptr<const History> history;
    std::shared_ptr<const BoundModel> model;
  };
  const auto basis =
      std::make_shared<Basis>(Basis{model.checker, std::move(history), std::move(bound)});
  return new plumbline_result{basis, basis->model.get(), std::move(result), limits_of(limits)};
}

std::string page_of(const plumbline_result& result) {
  if (result.model == nullptr) {
    throw Refusal("page.unread", "a limit ended the check before there was anything to draw");
  }
  return lanes_page(*result.model, result.result, {.limits = result.limits});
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
    const Checker& checker = *required(model, "model")->checker;
    const History& calls = *required(history, "history")->calls;
    const Options chosen = options_of(given);
    Watch watch(chosen);
    MemoryCharge held(watch.memory());
    held.set(calls.bytes());
    Checked checked;
    try {
      with_threads(chosen.threads, [&] { checked = checker.run(calls, chosen, watch); });
    } catch (const Interrupted& interrupted) {
      // The limit came while the model was being joined to the history.
      checked.result = {
          .limit = interrupted.limit(), .model = model->name, .counts = calls.counts()};
    }
    return result_of(*model, history->calls, std::move(checked.model), std::move(checked.result),
                     given.limits);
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
    return result_of(*model, std::move(file.history), std::move(file.model), std::move(file.result),
                     given.limits);
  });
}

plumbline_live* plumbline_live_new(plumbline_recorder* recorder, const plumbline_model* model,
                                   const plumbline_check_options* options, size_t window,
                                   char** error) {
  return guarded(error, [&] {
    const plumbline_check_options given = or_defaults(options);
    LiveOptions chosen{.limits = options_of(given), .on_drop = required(model, "model")->on_drop};
    if (window != 0) chosen.window = window;
    return new plumbline_live{
        std::make_shared<plumbline_live::Attached>(required(recorder, "recorder")->recorder, *model,
                                                   std::move(chosen)),
        limits_of(given.limits)};
  });
}

int plumbline_live_violated(const plumbline_live* live, char** error) {
  bool violated = false;
  const int status =
      guarded(error, [&] { violated = required(live, "live")->attached->check.violated(); });
  return violated ? 1 : status;
}

char* plumbline_live_doubt(const plumbline_live* live, char** error) {
  return guarded(error, [&] {
    plumbline_live::Attached& attached = *required(live, "live")->attached;
    const std::lock_guard lock(attached.mutex);
    return attached.doubt ? owned_text(*attached.doubt) : nullptr;
  });
}

int plumbline_live_catch_up(plumbline_live* live, char** error) {
  return guarded(error, [&] { required(live, "live")->attached->check.catch_up(); });
}

plumbline_result* plumbline_live_finish(plumbline_live* live, char** error) {
  return guarded(error, [&] {
    LiveCheck& check = required(live, "live")->attached->check;
    const Result& result = check.finish();
    return new plumbline_result{live->attached, check.model(), result, live->limits};
  });
}

void plumbline_live_free(plumbline_live* live) { delete live; }

int plumbline_result_verdict(const plumbline_result* result) {
  if (result == nullptr) return PLUMBLINE_REFUSED;
  const Verdict verdict = result->result.verdict;
  if (verdict == Verdict::linearizable) return PLUMBLINE_LINEARIZABLE;
  return verdict == Verdict::violation ? PLUMBLINE_VIOLATION : PLUMBLINE_UNKNOWN;
}

const uint32_t* plumbline_result_order(const plumbline_result* result, size_t* length) {
  const bool passed = plumbline_result_verdict(result) == PLUMBLINE_LINEARIZABLE;
  if (length != nullptr) *length = passed ? result->result.order.size() : 0;
  return passed ? result->result.order.data() : nullptr;
}

char* plumbline_result_text(const plumbline_result* result, char** error) {
  return guarded(error, [&] {
    required(result, "result");
    return owned_text(text_report(result->result, result->model));
  });
}

char* plumbline_result_json(const plumbline_result* result, char** error) {
  return guarded(error, [&] {
    required(result, "result");
    return owned_text(json_text(json_report(result->result, result->model)));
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
