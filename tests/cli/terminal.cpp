#include "cli/terminal.hpp"

#include <array>
#include <filesystem>
#include <sstream>
#include <stdexcept>

#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <plumbline/formats.hpp>

namespace plumbline::testing {

bool has(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

std::vector<std::string> lines_of(const std::string& text) {
  std::vector<std::string> lines;
  std::istringstream in(text);
  for (std::string line; std::getline(in, line);) lines.push_back(line);
  return lines;
}

std::vector<Value> Ran::json_lines() const {
  std::vector<Value> objects;
  for (const std::string& line : lines_of(out)) objects.push_back(parse_json(line));
  return objects;
}

Terminal::Terminal() {
  const std::string start = R"({:process 0, :type :invoke, :f :write, :value 1}
{:process 0, :type :ok, :f :write, :value 1}
{:process 1, :type :invoke, :f :write, :value 7}
{:process 1, :type :fail, :f :write, :value 7}
{:process 2, :type :invoke, :f :read, :value nil}
{:process 2, :type :info, :f :read, :value nil}
{:process 0, :type :invoke, :f :write, :value 2}
{:process 0, :type :ok, :f :write, :value 2}
{:process 1, :type :invoke, :f :read, :value nil}
)";
  write("good.edn", start + "{:process 1, :type :ok, :f :read, :value 2}\n");
  write("bad.edn", start + "{:process 1, :type :ok, :f :read, :value 1}\n");
  std::filesystem::create_directory_symlink(source_path("corpus"), path("corpus"));
}

Ran Terminal::run(const std::string& command) const {
  std::array<std::string, 6> words = {
      "bash", "-c",   R"(cd "$1" && PATH=$2:$PATH && exec </dev/null >.out 2>.err; )" + command,
      "bash", path(), build_path("")};
  std::array<char*, words.size() + 1> argv = {};
  for (std::size_t i = 0; i < words.size(); ++i) argv[i] = words[i].data();
  pid_t child = 0;
  int status = 0;
  rusage usage = {};
  if (posix_spawnp(&child, argv[0], nullptr, nullptr, argv.data(), environ) != 0 ||
      wait4(child, &status, 0, &usage) != child) {
    throw std::runtime_error("cannot run bash");
  }
  return {WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status), file_text(path(".out")),
          file_text(path(".err")), usage.ru_maxrss};
}

void Terminal::generate(const std::string& name, const Recipe& recipe) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  save_history(path(name), random_history(recipe).history);
}

void Terminal::generate_too_hard(const std::string& name) const {
  generate(name, {.model = "fifo-queue", .calls = 5000, .clients = 200, .values = 4});
}

}  // namespace plumbline::testing
