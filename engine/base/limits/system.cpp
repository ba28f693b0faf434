// Reads the limits that the system sets on memory and threads.

#include "limits/system.hpp"

#include <algorithm>
#include <fstream>
#include <latch>
#include <sstream>
#include <system_error>
#include <thread>
#include <vector>

#include <sys/resource.h>
#include <tbb/info.h>
#include <unistd.h>

#include <plumbline/detail/watch.hpp>

namespace plumbline {
namespace {

/// A thread takes address space for its stack and for a heap of its own.
constexpr std::size_t address_space_a_thread = std::size_t{72} << 20;

bool lists(const std::string& with_commas, const std::string& word) {
  return ("," + with_commas + ",").find("," + word + ",") != std::string::npos;
}

/// The process's group for a controller of version 1, or for version 2 if `controller` is empty.
std::string own_group(const std::string& root, const std::string& controller) {
  std::ifstream groups(root + "/proc/self/cgroup");
  std::string number;
  std::string controllers;
  std::string path;
  while (std::getline(groups, number, ':') && std::getline(groups, controllers, ':') &&
         std::getline(groups, path)) {
    if (lists(controllers, controller)) return path;
  }
  return {};
}

/// A file that is missing, or says `max` or -1, sets no limit.
void lower_to_group(const std::string& directory, GroupLimits& least) {
  for (const char* file : {"/memory.max", "/memory.limit_in_bytes"}) {
    std::size_t bytes = 0;
    if (std::ifstream(directory + file) >> bytes) least.bytes = std::min(least.bytes, bytes);
  }
  std::int64_t quota = 0;
  std::int64_t period = 0;
  if (!(std::ifstream(directory + "/cpu.max") >> quota >> period)) {
    std::ifstream(directory + "/cpu.cfs_quota_us") >> quota;
    std::ifstream(directory + "/cpu.cfs_period_us") >> period;
  }
  if (quota <= 0 || period <= 0) return;
  least.processors = std::min<std::size_t>(least.processors, (quota + period - 1) / period);
}

std::size_t own_memory_limit() {
  std::size_t least = no_limit;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    rlimit limit{};
    if (getrlimit(resource, &limit) == 0) least = std::min<std::size_t>(least, limit.rlim_cur);
  }
  return least;
}

const GroupLimits& own_group_limits() {
  static const GroupLimits limits = group_limits();
  return limits;
}

/// Returns how many of `wanted` more threads can run at once. The pool cannot be asked, since it
/// ends the process if one of its threads does not start.
std::size_t startable_threads(std::size_t wanted) {
  std::latch release(1);
  std::vector<std::thread> threads;
  threads.reserve(wanted);
  try {
    while (threads.size() < wanted) threads.emplace_back([&] { release.wait(); });
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): the count is the answer
  }
  release.count_down();
  for (std::thread& thread : threads) thread.join();
  return threads.size();
}

}  // namespace

// In a container a hierarchy is mounted from the container's own group down, so a group's directory
// is the mount point followed by the rest of its path.
GroupLimits group_limits(const std::string& root) {
  GroupLimits least;
  std::ifstream mounts(root + "/proc/self/mountinfo");
  for (std::string line; std::getline(mounts, line);) {
    const std::size_t dash = line.find(" - cgroup");
    if (dash == std::string::npos) continue;
    std::string skipped;
    std::string mounted;
    std::string mount_point;
    std::string type;
    std::string options;
    std::istringstream(line) >> skipped >> skipped >> skipped >> mounted >> mount_point;
    std::istringstream(line.substr(dash)) >> skipped >> type >> skipped >> options;
    const std::string controller = type == "cgroup2"       ? ""
                                   : lists(options, "cpu") ? "cpu"
                                                           : "memory";
    if (!controller.empty() && !lists(options, controller)) continue;
    if (mounted == "/") mounted.clear();
    std::string path = own_group(root, controller) + "/";
    path = path.starts_with(mounted + "/") ? path.substr(mounted.size()) : "/";
    while (!path.empty()) {
      path.resize(path.rfind('/'));
      lower_to_group(std::string(root).append(mount_point).append(path), least);
    }
  }
  return least;
}

std::size_t default_memory_limit() {
  const auto physical = static_cast<std::size_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE));
  return std::min({physical, own_memory_limit(), own_group_limits().bytes}) / 4 * 3;
}

// Threads get the quarter of the address space that the default memory limit leaves. Where not all
// can be started, half of those that can are left to the other processes under the same limit.
std::size_t usable_threads() {
  static const std::size_t usable = [] {
    const std::size_t allowed = std::min(own_group_limits().processors,
                                         1 + own_memory_limit() / 4 / address_space_a_thread);
    const std::size_t wanted = std::min<std::size_t>(allowed, tbb::info::default_concurrency()) - 1;
    const std::size_t started = startable_threads(wanted);
    return started == wanted ? allowed : 1 + started / 2;
  }();
  return usable;
}

}  // namespace plumbline
