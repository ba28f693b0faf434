// Chooses the verb, runs it, and turns whatever it throws into a message and an exit status.

#include "command.hpp"

#include <algorithm>
#include <csignal>
#include <exception>
#include <new>

#include <tbb/global_control.h>
#include <tbb/info.h>

#include <plumbline/detail/parsed_model.hpp>

#include "console.hpp"
#include "limits/system.hpp"
#include "report_printer.hpp"
#include "shared_flags.hpp"

namespace plumbline {
namespace cli {
namespace {

/// The words are searched before they are parsed, since a usage error must have that form too.
void give_refusals_the_format(const std::vector<std::string>& words) {
  for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
    const std::string flag =
        *word == "--format" && word + 1 != words.end() ? "--format=" + word[1] : *word;
    if (flag == "--format=json") repeat_refusal_on_stdout(json_refusal);
    if (flag == "--format=junit") repeat_refusal_on_stdout(junit_refusal);
  }
}

int run_verb(const std::string& program, const std::vector<Verb>& verbs,
             std::vector<std::string> words) {
  give_refusals_the_format(words);
  const Invocation invocation = parse_command_line(program, verbs, std::move(words));
  const tbb::global_control threads(
      tbb::global_control::max_allowed_parallelism,
      std::min<std::size_t>(usable_threads(), tbb::info::default_concurrency()));
  if (invocation.verb != nullptr) return invocation.verb->run(invocation.arguments);
  print(invocation.help);
  return 0;
}

}  // namespace

void run_program(const std::string& program, const std::vector<Verb>& verbs, int argc,
                 char** argv) {
  // A closed pipe or a file size limit is then an error of the write that meets it.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  int status = exit_refused;
  try {
    status = run_verb(program, verbs, {argv + std::min(argc, 1), argv + argc});
  } catch (const Refusal& refusal) {
    print_refusal(refusal);
  } catch (const std::bad_alloc&) {
    print_refusal(Refusal("out-of-memory", "the process may use no more memory"));
  } catch (const std::exception& error) {
    print_refusal(Refusal("failed", error.what()));
  }
  exit_now(status);
}

}  // namespace cli

void typed::run_command(const ParsedModel& model, int argc, char** argv) {
  using namespace cli;
  own_model() = &model;
  const std::string path = argc > 0 ? argv[0] : model.name;
  const std::string program = path.substr(path.rfind('/') + 1);
  const auto with_example = [&](Verb verb, const std::string& example) {
    verb.example = program + " " + example;
    return verb;
  };
  std::vector<Verb> verbs = {
      with_example(check_verb(), "check --timeout 60 --out reports histories/"),
      with_example(web_verb(), "web --history history.jsonl --out page"),
      with_example(import_verb(), "import-history --log calls.jsonl --adapter adapter.yaml"),
      with_example(merge_verb(), "merge shard-1.json shard-2.json")};
  verbs.front().summary = "Check histories against the model " + model.name;
  run_program(program, verbs, argc, argv);
}

}  // namespace plumbline
