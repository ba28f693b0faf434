#pragma once

// Finds the extent of JSON values by their quotes and brackets alone, validating nothing.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace plumbline {

/// The first offset from `at` that is not white space, or the size of the text.
std::size_t skip_json_space(std::string_view text, std::size_t at);

/// The offset after the value that starts at `at`, or npos if the text ends first.
std::size_t json_value_end(std::string_view text, std::size_t at);

/// Gives `visit` each name of the object that starts `text`, with the offset of its value, until
/// `visit` returns false or the object ends or goes wrong. Returns false if the text ends first.
bool visit_json_members(std::string_view text,
                        const std::function<bool(std::string_view, std::size_t)>& visit);

/// How the object that starts `text` begins, up to the end of its first key.
std::string json_signature(std::string_view text);

}  // namespace plumbline
