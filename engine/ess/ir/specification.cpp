#include <algorithm>
#include <utility>

#include <plumbline/ess.hpp>
#include <plumbline/refusal.hpp>

#include "ir/read_ir.hpp"
#include "ir/system.hpp"
#include "lower/load.hpp"

namespace plumbline::ess {

struct Specification::Body {
  Body(LoadedSpec read, const std::string& name) : loaded(std::move(read)) {
    try {
      system = read_ir(loaded.ir, loaded.format);
    } catch (const Refusal& refusal) {
      throw Refusal(refusal.code(), name + ": " + refusal.what());
    }
    for (const std::string& construct : loaded.unconfirmed) {
      hint += (hint.empty() ? "The specification uses `" : ", `") + construct + "`";
    }
    if (!hint.empty()) {
      hint +=
          ", so a digest computed from its YAML may differ from ESS's own. Pass the ir.json that "
          "ESS compiled, whose digest is exact.";
    }
  }

  LoadedSpec loaded;
  System system;
  std::string hint;
};

Specification Specification::load(const std::string& path) {
  return Specification(std::make_shared<const Body>(load_spec(path), path));
}

Specification Specification::parse(std::string_view text, const std::string& name) {
  return Specification(std::make_shared<const Body>(load_spec_text(text, name), name));
}

const std::string& Specification::digest() const { return body_->loaded.digest; }
const std::string& Specification::digest_hint() const { return body_->hint; }
const Value& Specification::ir() const { return body_->loaded.ir; }
const System& Specification::system() const { return body_->system; }

const Type& System::underlying(Index type) const {
  while (types[type].kind == Type::Kind::newtype || types[type].kind == Type::Kind::optional) {
    type = types[type].of;
  }
  return types[type];
}

bool System::is_optional(Index type) const {
  while (types[type].kind == Type::Kind::newtype) type = types[type].of;
  return types[type].kind == Type::Kind::optional;
}

bool RowEffect::starts_from(const Value& state) const {
  return effect != Effect::moves || std::find(from.begin(), from.end(), state) != from.end();
}

}  // namespace plumbline::ess
