// The verb web, which draws a history and its verdict as a page.

#include <filesystem>

#include <plumbline/checker.hpp>
#include <plumbline/files.hpp>
#include <plumbline/page.hpp>

#include "artifacts.hpp"
#include "console.hpp"
#include "shared_flags.hpp"

namespace plumbline::cli {
namespace {

void write_page(const std::string& directory, const std::string& path, const std::string& page) {
  make_directories(directory);
  require_replaceable_page(path);
  write_file(path, page);
  print("1 artifact, written to " + printable(directory) + "\n");
}

int run_web(const Arguments& arguments) {
  const Arguments::Words histories = arguments.words("--history");
  const std::string history = histories.size() == 1 ? histories.front() : "";
  if (histories.size() > 1 && !arguments.has("--join"))
    refuse_usage("web draws one history; --join makes one of several files");
  const auto directory = arguments.text("--out");
  if (directory && directory->empty()) refuse_usage("--out needs the name of a directory");
  const std::string path = std::filesystem::path(directory.value_or("")) / "index.html";
  if (directory) require_replaceable_page(path);

  const auto window = arguments.count("--window", 1, 2000);
  const std::vector<BatchFile> files = list_histories(histories).files;
  const FileCheck check = read_model(arguments, files.front());
  CheckedFile checked;
  try {
    if (files.size() > 1 && !arguments.has("--join"))
      refuse_usage("the directory holds several histories; name one");
    checked = check_as_one(files, arguments, check);
    if (!checked.model) {
      throw Refusal("page.unread", "a limit (" + std::string(to_string(*checked.result.limit)) +
                                       ") was reached before it was read, so there is nothing to "
                                       "draw; raise the limit");
    }
  } catch (const Refusal& refusal) {
    print_refusal(refusal, history);
    return exit_refused;
  }
  std::string page;
  with_threads(check.options.threads, [&] {
    page = lanes_page(*checked.model, checked.result,
                      {.subject = arguments.text("--subject"),
                       .around = arguments.text("--around"),
                       .window = window,
                       .limits = check.options});
  });
  if (directory) {
    write_page(*directory, path, page);
  } else {
    print(page);
  }
  return 0;
}

}  // namespace

Verb web_verb() {
  return {"web", "Draw a history and its verdict as one HTML page",
          "plumbline web --model cas-register --history history.edn --out page",
          Flags{{"--history", "FILE", "The history, or - for standard input", true, true},
                {"--out", "DIR", "Write DIR/index.html, and not to standard output"},
                {"--subject", "KEY", "Draw this subject, and not the one that decided"},
                {"--around", "PLACE", "Draw the calls around this line or operation id"},
                {"--window", "N", "Draw about this many calls of a large history (100)"}} +
              model_flags() + limit_flags(),
          run_web};
}

}  // namespace plumbline::cli
