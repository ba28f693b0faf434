#include <csignal>
#include <filesystem>
#include <thread>

#include <doctest/doctest.h>
#include <sys/resource.h>
#include <sys/stat.h>

#include <plumbline/files.hpp>
#include <plumbline/refusal.hpp>

#include "reading.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

using namespace std::string_literals;

std::ptrdiff_t files_in(const ScratchDirectory& directory) {
  return std::distance(std::filesystem::directory_iterator(directory.path()), {});
}

TEST_CASE("a text file is read without its mark, and other files are named for what they are") {
  ScratchDirectory directory;
  CHECK(read_file(directory.write("marked", "\xef\xbb\xbfé\r\n")) == "é\r\n");
  CHECK(read_file(directory.write("empty", "")).empty());
  const std::pair<std::string, const char*> cases[] = {{"\xff\xfe{\0"s, "UTF-16"},
                                                       {"{\0\"\0"s, "UTF-16"},
                                                       {"\xff\xfe\0\0{\0\0\0"s, "UTF-32"},
                                                       {"\x1f\x8b\x08\0"s, "cut off"},
                                                       {"JEPSEN\0\0"s, "binary"}};
  for (const auto& [bytes, cause] : cases) {
    CHECK_THROWS_WITH_AS(read_file(directory.write("odd", bytes)), doctest::Contains(cause),
                         Refusal);
    CHECK_THROWS_WITH_AS(read_history(directory.path("odd")), doctest::Contains(cause), Refusal);
  }
  CHECK_THROWS_WITH(read_file(directory.path("missing")),
                    doctest::Contains("missing: cannot read"));
  CHECK_THROWS_WITH(read_file(directory.path()), doctest::Contains("directory"));
  CHECK_THROWS_WITH(read_file(directory.path("marked"), 3), doctest::Contains("limit"));
}

TEST_CASE("a history is read from a pipe as from memory") {
  ScratchDirectory directory;
  const std::string pipe = directory.path("pipe");
  REQUIRE(mkfifo(pipe.c_str(), 0600) == 0);
  std::string text;
  for (int i = 0; i < 40000; ++i) text += std::to_string(i) + "\t:invoke\t:write\t\"a value\"\n";
  const std::jthread writer([&] { write_file(pipe, text); });
  const History piped = read_history(pipe);
  CHECK(piped.size() == 40000);
  CHECK((piped.client == parse_history(text).client));
}

TEST_CASE("an output file appears only on commit, through a link and with its mode") {
  ScratchDirectory directory;
  const std::string target = directory.write("target", "old");
  chmod(target.c_str(), 0640);
  std::filesystem::create_symlink(target, directory.path("link"));
  {
    OutputFile abandoned(target);
    abandoned.write("new");
    abandoned.finish();
  }
  CHECK(file_text(target) == "old");
  const std::string large(200000, 'x');
  OutputFile file(directory.path("link"));
  file.write("a");
  file.write(large);
  file.commit();
  CHECK((file_text(target) == "a" + large));
  CHECK(std::filesystem::status(target).permissions() == std::filesystem::perms(0640));
  CHECK(files_in(directory) == 2);
}

TEST_CASE("a file that cannot be written whole is left as it was") {
  ScratchDirectory directory;
  const std::string target = directory.write("target", "old");
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit small{.rlim_cur = 1000, .rlim_max = usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &small);
  std::string code;
  try {
    write_file(target, std::string(2000, 'x'));
  } catch (const Refusal& refusal) {
    code = refusal.code();
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);
  CHECK(code == "file.unwritable");
  CHECK(file_text(target) == "old");
  CHECK(files_in(directory) == 1);
  CHECK_THROWS_WITH(write_file(directory.path("no/file"), "x"), doctest::Contains("no/file"));
}

}  // namespace
}  // namespace plumbline::testing
