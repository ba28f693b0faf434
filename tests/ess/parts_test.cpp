// The parts of engine/ess form no cycle.

#include <algorithm>
#include <array>
#include <filesystem>

#include <doctest/doctest.h>

#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

TEST_CASE("each part of ESS includes only those before it") {
  const std::array<std::string, 6> parts = {"ir",       "lower",     "interpret",
                                            "symbolic", "partition", "check"};
  for (const auto& entry : std::filesystem::directory_iterator(source_path("engine/ess"))) {
    const std::string name = entry.path().filename();
    if (!entry.is_directory() || name == "include") continue;
    const auto* const part = std::find(parts.begin(), parts.end(), name);
    REQUIRE_MESSAGE(part != parts.end(), name);
    for (const auto& file : std::filesystem::recursive_directory_iterator(entry)) {
      if (!file.is_regular_file()) continue;
      const std::string text = file_text(file.path());
      for (const auto* later = part + 1; later != parts.end(); ++later) {
        CHECK_MESSAGE(text.find("#include \"" + *later + "/") == std::string::npos,
                      file.path().string(), " includes ", *later);
      }
    }
  }
}

}  // namespace
}  // namespace plumbline::testing
