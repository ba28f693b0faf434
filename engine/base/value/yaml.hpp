#pragma once

#include <cstddef>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <plumbline/value.hpp>

namespace plumbline {

/// Aliases may repeat this many nodes in all.
inline constexpr std::size_t max_aliased_nodes = 100'000;

/// Where a document comes from, and the code of refusals about it.
struct YamlSource {
  std::string name;
  std::string code;
};

/// A YAML value that knows its place. Each accessor throws Refusal, naming that place, if the value
/// has another shape. A key whose value is null counts as left out, except in members().
struct YamlNode {
  Value value;
  std::string key;  ///< in the mapping that holds it or its list
  bool integer_key = false;
  std::size_t line = 0;
  std::shared_ptr<const YamlSource> source;
  std::vector<YamlNode> children;

  [[nodiscard]] const std::string& text() const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] std::int64_t integer() const;
  [[nodiscard]] std::span<const YamlNode> items() const;
  [[nodiscard]] std::span<const YamlNode> members() const;

  [[nodiscard]] const YamlNode* find(std::string_view name) const;
  const YamlNode& operator[](std::string_view name) const;

  /// For keys that may be left out: null, false or nothing then.
  [[nodiscard]] Value text_at(std::string_view name) const;
  [[nodiscard]] bool flag_at(std::string_view name) const;
  [[nodiscard]] std::span<const YamlNode> items_at(std::string_view name) const;
  [[nodiscard]] std::span<const YamlNode> members_at(std::string_view name) const;

  [[noreturn]] void refuse(const std::string& fault) const;
};

/// Reads one document by YAML 1.2's core schema, so `yes` is text and `<<` an ordinary key. Throws
/// Refusal for bad syntax, a repeated key, a tag outside that schema, nesting past `max_nesting` or
/// aliases past `max_aliased_nodes`.
YamlNode parse_yaml(std::string_view text, YamlSource source);

}  // namespace plumbline
