// The verb explore, which drives a running system from its specification.

#include <csignal>

#include <plumbline/explore.hpp>
#include <plumbline/ltl/text.hpp>
#include <plumbline/report.hpp>

#include "console.hpp"
#include "shared_flags.hpp"

namespace plumbline::cli {
namespace {

/// The target is in a group of its own, which a closed terminal does not reach. So a hangup must
/// cancel the run as Ctrl-C does, unless it is ignored, as under nohup.
const std::atomic<bool>& cancel_on_interrupt_or_hangup() {
  const std::atomic<bool>& cancel = cancel_on_interrupt();
  struct sigaction action = {};
  sigaction(SIGHUP, nullptr, &action);
  if (action.sa_handler != SIG_IGN) {
    sigaction(SIGTERM, nullptr, &action);
    sigaction(SIGHUP, &action, nullptr);
  }
  return cancel;
}

exploring::Options read_exploration(const Arguments& arguments) {
  constexpr std::uint64_t greatest_seed = 0xFFFF'FFFF;
  arguments.forbid_together("--seed", "--seeds");
  exploring::Options options;
  options.path = arguments.text("--path").value_or(options.path);
  options.seeds = arguments.count("--seeds", 1, greatest_seed).value_or(options.seeds);
  options.steps = arguments.count("--steps", 1).value_or(options.steps);
  options.seed = arguments.count("--seed", 0, greatest_seed);
  options.restart_every = arguments.count("--restart-every", 1).value_or(0);
  options.allow_excluded = arguments.has("--allow-excluded");
  options.ess_subset = arguments.has("--ess-subset");
  options.ltl = arguments.text("--ltl").value_or("");
  if (arguments.has("--ltl") && options.ltl.empty()) refuse_usage("--ltl needs a formula");
  options.ltl_entity = arguments.text("--ltl-entity").value_or("");
  if (arguments.has("--ltl-entity") && !arguments.has("--ltl"))
    refuse_usage("--ltl-entity needs --ltl");
  options.view_timeout = arguments.seconds("--view-timeout").value_or(options.view_timeout);
  options.threads = arguments.count("--jobs", 1, 4096).value_or(0);
  options.independent_targets = options.threads > 1;
  options.cancel = &cancel_on_interrupt_or_hangup();
  options.progress = [](std::uint64_t done, std::uint64_t all) {
    draw_progress(done, all, "seeds");
  };
  return options;
}

std::optional<exploring::Concurrency> read_concurrency(const Arguments& arguments) {
  if (!arguments.has("--clients")) {
    for (const std::string flag : {"--calls", "--inject", "--out", "--target-processes"}) {
      if (arguments.has(flag)) refuse_usage(flag + " is for a concurrent run; add --clients");
    }
    return std::nullopt;
  }
  for (const char* flag : {"--restart-every", "--steps", "--jobs", "--view-timeout"}) {
    arguments.forbid_together("--clients", flag);
  }
  exploring::Concurrency concurrency;
  concurrency.clients = *arguments.count("--clients", 0, 64);
  concurrency.calls = arguments.count("--calls", 1, 100'000).value_or(concurrency.calls);
  concurrency.inject = arguments.has("--inject");
  concurrency.out = arguments.text("--out").value_or(concurrency.out);
  return concurrency;
}

int run_explore(const Arguments& arguments) {
  const bool json = wants_json(arguments);
  const std::optional<exploring::Concurrency> concurrency = read_concurrency(arguments);
  const exploring::Options options = read_exploration(arguments);
  exploring::ProcessOptions process{.command = arguments.words("TARGET"), .cancel = options.cancel};
  process.timeout = arguments.seconds("--target-timeout").value_or(process.timeout);
  process.processes = arguments.count("--target-processes", 1, 64).value_or(1);
  std::atomic<bool> overtaken = process.processes > 1 || !concurrency;
  process.overtaken = &overtaken;
  const exploring::MakeTarget targets = exploring::process_targets(process);
  const auto report = [&](const auto& result) {
    print(json ? json_text(to_value(result)) + "\n" : to_text(result));
    if (result && !overtaken) {
      print_diagnostic(
          "note: the target answered every request in turn, so no race inside a call was tested. "
          "Have it serve requests on threads or, if it is an adapter for a shared service, pass "
          "--target-processes.");
    }
    return result ? 0 : 1;
  };
  try {
    return concurrency ? report(explore_concurrently(targets, options, *concurrency))
                       : report(explore(targets, options));
  } catch (const ltl::SyntaxError& error) {
    print_refusal(error, "the formula");
    print_diagnostic(error.picture());
    return exit_refused;
  }
}

}  // namespace

Verb explore_verb() {
  const Flags flags = {
      {"TARGET", "", "After --, a program that speaks ess-conformance-target/1", true, true},
      {"--seeds", "N", "Run the seeds from 1 to N (default: 200)"},
      {"--steps", "N", "Commands in a sequence (default: 60)"},
      {"--seed", "N", "Run this seed only"},
      {"--restart-every", "N", "Restart the target after every N commands"},
      {"--allow-excluded", "", "Pass even if commands, outcomes or invariants had to be left out"},
      {"--ess-subset", "", "Draw, and leave out, exactly what ESS's own explorers do"},
      {"--ltl", "FORMULA", "The states of each row must keep this formula"},
      {"--ltl-entity", "NAME", "Hold only this entity's rows to the formula"},
      {"--jobs", "N", "Run up to N sequences at once, on target processes that share nothing"},
      {"--target-timeout", "SECONDS", "For each answer (default: 30)"},
      {"--view-timeout", "SECONDS", "For an eventual view to catch up (default: 2)"},
      {"--clients", "N", "Interleave N clients, or 2 to 4 for 0, and check each history"},
      {"--calls", "N", "Calls for each client (default: 3)"},
      {"--target-processes", "N", "Spread the clients over N copies of an adapter for one service"},
      {"--inject", "", "Add the retries, lost answers and redeliveries that are declared"},
      {"--out", "DIR", "For a failing history and its page (default: explore-failure)"},
  };
  return {"explore", "Send random commands to an implementation and check its answers",
          "plumbline explore --path corpus/library -- tools/targets/library.py\n"
          "plumbline explore --path spec --restart-every 10 -- ./adapter --database test.db",
          path_flag() + flags + format_flag(), run_explore};
}

}  // namespace plumbline::cli
