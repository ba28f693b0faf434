// Turns the flags that several verbs share into a model, reading options and limits.

#include "shared_flags.hpp"

#include <algorithm>
#include <fstream>
#include <map>
#include <thread>

#include <sys/prctl.h>
#include <unistd.h>

#include <plumbline/builtin.hpp>

#include "console.hpp"
#include "numbers/decimal.hpp"

namespace plumbline::cli {
namespace {

/// getrusage() will not do: its figure starts from that of the process that ran this one.
std::size_t resident_bytes() {
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * sysconf(_SC_PAGESIZE);
}

/// What a check may account for, if the whole process is to stay within `limit`.
std::size_t accountable_bytes(std::size_t limit, unsigned threads) {
  // The pieces of a file in flight, stacks and the allocator's slack. Eight threads read at most.
  constexpr std::size_t bytes_a_thread = std::size_t{3} << 20;
  const unsigned readers =
      std::min(threads > 0 ? threads : std::thread::hardware_concurrency(), 8U);
  const std::size_t overhead = resident_bytes() + readers * bytes_a_thread;
  // A limit below the program's own size still lets a tiny history through.
  return std::max(limit - std::min(limit, overhead), limit / 16 + 1);
}

std::optional<Value> read_initial(const Arguments& arguments) {
  const auto text = arguments.text("--initial");
  if (!text) return std::nullopt;
  try {
    return parse_json(*text);
  } catch (const Refusal& refusal) {
    refuse_usage(R"(--initial takes JSON, such as 0, '"text"' or '{"x":0}': )" +
                 std::string(refusal.what()));
  }
}

/// The flags that say how to read a Jepsen history.
Flags jepsen_flags() {
  return {
      {"--independent", "", "Values are [key value] pairs"},
      {"--no-independent", "", "Values are not [key value] pairs"},
      {"--rename", "OLD=NEW,...", "Give operations the names that the model has for them"},
      {"--order", "file|time", "What orders the events; needed if the two contradict each other"},
      {"--clock-skew", "N", "Times of different clients may be off by N, in the file's unit"},
      {"--allow-vacuous", "", "Let a history pass although none of its calls succeeded"},
  };
}

/// The flags that say what the calls mean to a built-in model.
Flags builtin_flags() {
  return {
      {"--initial", "JSON", "The built-in model's initial state"},
      {"--answers", "[OP=]KIND,...",
       "What the ok of an update holds: previous, total, argument or ignore"},
      {"--ignore-errors", "", "Take key-does-not-exist and precondition-failed as plain failures"},
  };
}

std::map<std::string, std::string> read_renamings(const std::string& text) {
  std::map<std::string, std::string> names;
  for (std::size_t start = 0; start <= text.size();) {
    const std::string pair = text.substr(start, text.find(',', start) - start);
    start += pair.size() + 1;
    const std::size_t equals = pair.find('=');
    if (equals == 0 || equals >= pair.size() - 1 || pair.empty() ||
        !names.emplace(pair.substr(0, equals), pair.substr(equals + 1)).second) {
      refuse_usage("--rename takes each old name once, as in fetch=read,store=write, not `" + text +
                   "`");
    }
  }
  return names;
}

ReadOptions read_jepsen_flags(const Arguments& arguments) {
  arguments.forbid_together("--independent", "--no-independent");
  ReadOptions reading;
  if (arguments.has("--independent")) reading.independent = true;
  if (arguments.has("--no-independent")) reading.independent = false;
  if (const auto text = arguments.text("--rename")) reading.rename = read_renamings(*text);
  if (const auto order = arguments.text("--order")) {
    if (order != "file" && order != "time") {
      refuse_usage("--order takes file or time, not `" + *order + "`");
    }
    reading.order = order == "file" ? Order::file : Order::time;
  }
  if (const auto skew = arguments.text("--clock-skew")) {
    if (is_json_number(*skew) && !skew->starts_with('-'))
      reading.clock_skew = nearest_double(*skew);
    if (!reading.clock_skew) {
      refuse_usage("--clock-skew takes a number from 0 up, in the unit of the file's times, not `" +
                   *skew + "`");
    }
  }
  return reading;
}

FileCheck own_check(const Arguments& arguments, const typed::ParsedModel& model) {
  return {.checker = typed::parsed_checker(model, read_initial(arguments),
                                           arguments.has("--allow-vacuous")),
          .model = model.name,
          .reading = read_jepsen_flags(arguments),
          .bind = [&model](const History& history) { return model.bind(history, std::nullopt); }};
}

/// If the file is a Jepsen history, throws a Refusal that names the built-in models which fit it.
void suggest_models(const BatchFile& file, const std::string& code) {
  if (!file.bytes) return;
  std::optional<History> history;
  for (const std::optional<bool> pairs : {std::optional<bool>(), std::optional(true)}) {
    try {
      if (!history) history = read_history(file.path, {.independent = pairs, .order = Order::file});
    } catch (const Refusal& refusal) {
      if (refusal.code() != "history.ambiguous-pairs") return;
    }
  }
  if (!history || history->ess) return;
  std::string names;
  for (const std::string_view name : builtin_names()) {
    try {
      bind_builtin(name, *history, std::nullopt, {.answers = AnswerKind::ignore});
    } catch (const Refusal& refusal) {
      if (refusal.code() != "model.initial") continue;
    }
    (names += names.empty() ? "" : ", ") += name;
  }
  throw Refusal(
      code,
      file.path + " is a Jepsen history, so it needs --model; " +
          (names.empty()
               ? "no built-in model fits its operations, unless --rename gives them other names"
               : "these fit its operations: " + names));
}

FileCheck builtin_check(const Arguments& arguments, const std::string& name) {
  for (const char* flag : {"--path", "--settle", "--open-start"}) {
    arguments.forbid_together("--model", flag);
  }
  BuiltinOptions choices{.ignore_errors = arguments.has("--ignore-errors"),
                         .allow_vacuous = arguments.has("--allow-vacuous")};
  if (const auto answers = arguments.text("--answers")) choices.set_answers(*answers);
  return {.checker = builtin_checker(name, read_initial(arguments), choices),
          .model = name,
          .reading = read_jepsen_flags(arguments)};
}

FileCheck specification_check(const Arguments& arguments) {
  for (const Flag& flag : builtin_flags() + jepsen_flags()) {
    if (!arguments.has(flag.name)) continue;
    refuse_usage(flag.name + " is for a built-in model; name one with --model");
  }
  ess::CheckOptions options;
  options.settle = arguments.count("--settle").value_or(options.settle);
  options.open_start = arguments.has("--open-start");
  const ess::Specification specification = load_specification(arguments);
  return {.checker = ess::make_checker(specification, options),
          .model = specification.ir()["system"].text(),
          .specification = specification,
          .reading = {specification.digest(), specification.digest_hint()}};
}

}  // namespace

Flags path_flag() {
  return {{"--path", "SPEC", "An ESS directory, YAML file or ir.json (default: .)"}};
}

ess::Specification load_specification(const Arguments& arguments) {
  if (const auto path = arguments.text("--path")) return ess::Specification::load(*path);
  try {
    return ess::Specification::load(".");
  } catch (const Refusal& refusal) {
    throw Refusal(refusal.code(),
                  std::string(refusal.what()) +
                      "\nWithout --path, or --model for a Jepsen history, the working directory is "
                      "taken for an ESS specification.");
  }
}

Flags format_flag() {
  return {{"--format", "text|json", "The form of the report (default: text)"}};
}

bool wants_json(const Arguments& arguments) {
  const std::string format = arguments.text("--format").value_or("text");
  if (format != "text" && format != "json") {
    refuse_usage("--format takes text or json, not `" + format + "`");
  }
  return format == "json";
}

Flags limit_flags() {
  return {
      {"--budget", "N",
       "Steps for one history (default: none with --model; with --path 1,000,000, or 1,000 a call "
       "if that is more)"},
      {"--timeout", "SECONDS", "For one history, from reading to shrinking (default: none)"},
      {"--memory-limit", "SIZE",
       "Such as 512M or 4G (default: three quarters of what the process may use)"},
      {"--threads", "N", "The most threads to use (default: all that the process may use)"},
      {"--no-shrink", "", "Do not shrink a violation"},
  };
}

Options read_limits(const Arguments& arguments) {
  Options options;
  options.budget = arguments.count("--budget");
  options.timeout = arguments.seconds("--timeout");
  options.threads = arguments.count("--threads", 1, 4096).value_or(0);
  const auto limit = arguments.bytes("--memory-limit");
  options.memory_limit =
      accountable_bytes(limit ? *limit : default_memory_limit(), options.threads);
  options.cancel = &cancel_on_interrupt();
  options.progress = [](const Progress& now) { draw_progress(now, "calls"); };
  options.witness = false;
  options.shrink = !arguments.has("--no-shrink");
  return options;
}

const typed::ParsedModel*& own_model() {
  static const typed::ParsedModel* model = nullptr;
  return model;
}

Flags model_flags() {
  const Flags logs = {
      {"--adapter", "FILE",
       "The input is a JSON log of calls, whose fields lie where this file says"},
      {"--join", "", "The files are one history, recorded by several processes and merged by time"},
  };
  if (own_model() != nullptr)
    return Flags{{"--initial", "JSON", "The model's initial state"}} + jepsen_flags() + logs;
  std::string names;
  for (const std::string_view name : builtin_names()) (names += names.empty() ? "" : ", ") += name;
  return path_flag() +
         Flags{
             {"--settle", "N", "Reads of an eventual view before it must converge (default: 4)"},
             {"--open-start", "", "An ESS log begins in mid-life: a subject starts in any state"},
             {"--model", "NAME", "A built-in model: " + names},
         } +
         builtin_flags() + jepsen_flags() + logs;
}

CheckedFile check_as_one(std::span<const BatchFile> files, const Arguments& arguments,
                         const FileCheck& check) {
  std::vector<std::string> paths;
  for (const BatchFile& file : files) {
    if (file.refusal)
      throw Refusal(file.refusal->code(),
                    (files.size() > 1 ? file.path + ": " : "") + file.refusal->what());
    paths.push_back(file.path);
  }
  if (arguments.has("--join")) return check_joined(paths, check);
  try {
    return check_file(paths.front(), check);
  } catch (const Refusal& refusal) {
    const bool not_ess =
        refusal.code() == "history.unsupported-format" || refusal.code() == "history.malformed";
    if (check.specification && not_ess) suggest_models(files.front(), refusal.code());
    throw;
  }
}

FileCheck read_model(const Arguments& arguments, const BatchFile& sample) {
  FileCheck check;
  try {
    const auto name = arguments.text("--model");
    check = own_model() != nullptr ? own_check(arguments, *own_model())
            : name                 ? builtin_check(arguments, *name)
                                   : specification_check(arguments);
  } catch (const Refusal&) {
    if (own_model() == nullptr && !arguments.has("--model") && !arguments.has("--path"))
      suggest_models(sample, "usage");
    throw;
  }
  check.reading.adapter = arguments.text("--adapter");
  for (const char* flag : {"--independent", "--no-independent", "--order"}) {
    arguments.forbid_together("--adapter", flag);
  }
  check.options = read_limits(arguments);
  // Rounding every column up to huge pages takes some 20 MB, which a small limit cannot spare.
  if (check.options.memory_limit < std::size_t{256} << 20) prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  return check;
}

}  // namespace plumbline::cli
