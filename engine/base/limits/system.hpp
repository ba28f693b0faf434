#pragma once

// What the system lets this process use. default_memory_limit() is declared with the Watch.

#include <cstddef>
#include <limits>
#include <string>

namespace plumbline {

inline constexpr std::size_t no_limit = std::numeric_limits<std::size_t>::max();

/// The least limits of the process's control groups and of those above them, in either version.
struct GroupLimits {
  std::size_t bytes = no_limit;
  std::size_t processors = no_limit;  ///< the CPU quota, rounded up
};

/// `root` stands before every path that is read, so that a test can lay out a system of its own.
GroupLimits group_limits(const std::string& root = {});

/// The most threads that the CPU quota, the limit on address space and the limit on processes
/// allow, with the caller's. It may exceed the number of processors, and is found out once.
std::size_t usable_threads();

}  // namespace plumbline
