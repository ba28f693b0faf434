#pragma once

// Two states of a rich model are long and nearly equal. This finds the parts in which they differ.

#include <string>
#include <string_view>
#include <vector>

#include <plumbline/result.hpp>

namespace plumbline::explaining {

/// The parts in which two states differ, given in the model's own words. Two short states differ as
/// a whole.
std::vector<Difference> differences_between(std::string_view expected, std::string_view seen);

/// If the words of a call name some of the keys that differ, leaves out the other keys.
std::vector<Difference> named_in(std::vector<Difference> differences, std::string_view call);

/// Whether two texts are collections of one kind, with the same keys or as many items.
bool same_shape(std::string_view a, std::string_view b);

/// A state with only those keys of its maps that occur in the words of a call.
std::string parts_named_in(std::string_view state, std::string_view call);

}  // namespace plumbline::explaining
