// The only file that includes CLI11, which is slow to compile.

#include <algorithm>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include "verb.hpp"

namespace plumbline::cli {
namespace {

bool is_positional(const Flag& flag) { return !flag.name.starts_with('-'); }

void declare(CLI::App& app, const Flag& flag) {
  const std::string help = flag.required ? flag.help + " (required)" : flag.help;
  if (is_positional(flag)) {
    app.add_option(flag.name, CLI::callback_t(), help)->expected(1, -1)->allow_extra_args();
  } else if (flag.value.empty()) {
    app.add_flag(flag.name, help)->disable_flag_override();
  } else {
    app.add_option(flag.name, CLI::callback_t(), help)
        ->type_name(flag.value)
        ->multi_option_policy(flag.many ? CLI::MultiOptionPolicy::TakeAll
                                        : CLI::MultiOptionPolicy::Throw);
  }
}

Arguments collect(const CLI::App& app, const Verb& verb, const Arguments::Words& after_dashes) {
  Arguments arguments;
  bool takes_words = false;
  for (const Flag& flag : verb.flags) {
    Arguments::Words words = app.get_option(flag.name)->results();
    if (is_positional(flag)) {
      takes_words = true;
      words.insert(words.end(), after_dashes.begin(), after_dashes.end());
      if (words.size() > 1 && !flag.many) refuse_usage(verb.name + " takes one " + flag.name);
    }
    if (!words.empty()) {
      arguments.set(flag.name, std::move(words));
    } else if (flag.required) {
      refuse_usage(verb.name + " needs " + flag.name + "; see " + app.get_parent()->get_name() +
                   " " + verb.name + " --help");
    }
  }
  if (!takes_words && !after_dashes.empty()) refuse_usage(verb.name + " takes nothing after --");
  return arguments;
}

}  // namespace

Invocation parse_command_line(const std::string& program, const std::vector<Verb>& verbs,
                              std::vector<std::string> words) {
  // CLI11 would take a word in square brackets for a list, so it never sees those after `--`.
  const auto dashes = std::find(words.begin(), words.end(), "--");
  const Arguments::Words after_dashes(dashes + (dashes == words.end() ? 0 : 1), words.end());
  words.erase(dashes, words.end());

  CLI::App app("Decides whether a recorded concurrent history is linearizable.", program);
  app.set_version_flag("--version", "plumbline " PLUMBLINE_VERSION);
  app.get_formatter()->label("SUBCOMMAND", "VERB");
  const Verb* chosen = nullptr;
  for (const Verb& verb : verbs) {
    CLI::App& command = *app.add_subcommand(verb.name, verb.summary)->group("Verbs");
    if (words.empty() || words.front() != verb.name) continue;
    chosen = &verb;
    command.footer("Example:\n  " + CLI::detail::find_and_replace(verb.example, "\n", "\n  "));
    for (const Flag& flag : verb.flags) declare(command, flag);
  }
  app.footer("Every verb has its own --help, with an example.");
  app.require_subcommand(0, 1);
  if (chosen == nullptr && (words.empty() || !words.front().starts_with('-'))) {
    refuse_usage((words.empty() ? "no verb was given" : "`" + words.front() + "` is not a verb") +
                 "; " + program + " --help lists the verbs");
  }

  try {
    std::reverse(words.begin(), words.end());
    app.parse(std::move(words));
  } catch (const CLI::CallForHelp&) {
    return {.help = app.help()};
  } catch (const CLI::CallForVersion& version) {
    return {.help = std::string(version.what()) + "\n"};
  } catch (const CLI::ParseError& error) {
    refuse_usage(std::string(error.what()) + "; see " + program + " " +
                 (chosen != nullptr ? chosen->name + " " : "") + "--help");
  }
  if (chosen == nullptr)
    refuse_usage("the verb comes first; " + program + " --help lists the verbs");
  return {chosen, collect(*app.get_subcommand(chosen->name), *chosen, after_dashes)};
}

}  // namespace plumbline::cli
