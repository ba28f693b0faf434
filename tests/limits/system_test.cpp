// The meter, the limits of control groups, and the line that a long check prints.

#include "limits/system.hpp"

#include <doctest/doctest.h>

#include <plumbline/detail/watch.hpp>

#include "progress_line.hpp"
#include "support/paths.hpp"

namespace plumbline::testing {
namespace {

template <class Work>
std::string_view limit_thrown_by(const Work& work) {
  try {
    work();
  } catch (const Interrupted& interrupted) {
    return to_string(interrupted.limit());
  }
  return "none";
}

}  // namespace

TEST_CASE("a meter allows exactly its budget") {
  Watch watch(Options{});
  for (const std::uint64_t budget : {0, 1, 2, 1000, 5000}) {
    Meter meter(watch, budget);
    for (std::uint64_t step = 0; step < budget; ++step) meter.step();
    CHECK(limit_thrown_by([&] { meter.step(); }) == "budget");
  }
}

TEST_CASE("a meter charges memory, and gives it back") {
  Watch watch({.memory_limit = 1 << 20});
  {
    std::size_t bytes = 0;
    Meter meter(watch, unlimited_steps, [&] { return bytes; });
    CHECK(limit_thrown_by([&] {
            for (; bytes < 2 << 20; bytes += 64) meter.step();
          }) == "memory");
    CHECK(bytes > 1 << 20);
    CHECK(bytes < (1 << 20) * 115 / 100);
  }
  CHECK(watch.memory().used() == 0);
}

TEST_CASE("the limits of control groups are found wherever they are mounted") {
  ScratchDirectory root;
  SUBCASE("version 2, with the least limit above the process's own group") {
    root.write("proc/self/cgroup", "0::/jobs/one\n");
    root.write("proc/self/mountinfo",
               "30 24 0:26 / /sys/fs/cgroup rw shared:4 - cgroup2 cgroup2 rw\n");
    root.write("sys/fs/cgroup/jobs/one/memory.max", "max\n");
    root.write("sys/fs/cgroup/jobs/one/cpu.max", "250000 100000\n");
    root.write("sys/fs/cgroup/jobs/memory.max", "1000\n");
    root.write("sys/fs/cgroup/jobs/cpu.max", "max 100000\n");
  }
  SUBCASE("version 1, with controllers mounted together") {
    root.write("proc/self/cgroup", "5:cpuset:/\n4:blkio,memory:/job\n3:cpu,cpuacct:/other\n");
    root.write("proc/self/mountinfo",
               "30 24 0:26 / /groups/blkio,memory rw - cgroup cgroup rw,blkio,memory\n"
               "31 24 0:27 / /groups/cpu,cpuacct rw - cgroup cgroup rw,cpu,cpuacct\n");
    root.write("groups/blkio,memory/job/memory.limit_in_bytes", "1000\n");
    root.write("groups/cpu,cpuacct/cpu.cfs_quota_us", "-1\n");
    root.write("groups/cpu,cpuacct/cpu.cfs_period_us", "100000\n");
    root.write("groups/cpu,cpuacct/other/cpu.cfs_quota_us", "300000\n");
    root.write("groups/cpu,cpuacct/other/cpu.cfs_period_us", "100000\n");
  }
  SUBCASE("version 1, in a group within a container's") {
    root.write("proc/self/cgroup", "4:memory:/docker/abc/inner\n3:cpu:/docker/abc\n");
    root.write("proc/self/mountinfo",
               "30 24 0:26 /docker/abc /sys/fs/cgroup/memory ro - cgroup cgroup rw,memory\n"
               "31 24 0:27 /docker/abc /sys/fs/cgroup/cpu ro - cgroup cgroup rw,cpu\n");
    root.write("sys/fs/cgroup/memory/memory.limit_in_bytes", "9223372036854771712\n");
    root.write("sys/fs/cgroup/memory/inner/memory.limit_in_bytes", "1000\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_quota_us", "150000\n");
    root.write("sys/fs/cgroup/cpu/cpu.cfs_period_us", "50000\n");
  }
  const GroupLimits limits = group_limits(root.path());
  CHECK(limits.bytes == 1000);
  CHECK(limits.processors == 3);
}

TEST_CASE("without control groups there is no limit") {
  const GroupLimits limits = group_limits(ScratchDirectory().path());
  CHECK(limits.bytes == no_limit);
  CHECK(limits.processors == no_limit);
}

TEST_CASE("a long check says how far it has come, and what would help") {
  CHECK(progress_line({}, "calls", 30.2) == "after 30 s: still reading");
  CHECK(progress_line({.calls_done = 3, .calls = 9}, "histories", 60) ==
        "after 60 s: 3 of 9 histories done");
  CHECK(
      progress_line({.calls_done = 3, .calls = 900, .in_flight = 5, .unanswered = 40}, "calls", 30)
          .starts_with("after 30 s: 3 of 900 calls done; the search is slow where 5 calls are in "
                       "flight and 40 are unanswered. Fewer timeouts"));
}

}  // namespace plumbline::testing
