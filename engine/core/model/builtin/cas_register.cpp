// A register with `cas [a b]`, which needs the value a and sets b. A failed one says nothing,
// unless its error says what it found.

#include "model/builtin/register.hpp"

namespace plumbline::builtin {
namespace {

constexpr Operation cas_register_operations[] = {read_operation, write_operation, cas_operation};

}  // namespace

constinit const Definition cas_register_definition{
    .name = "cas-register",
    .operations = cas_register_operations,
    .usual_initial = [] { return Value(); },
    .bind = bind_as<RegisterModel>,
};

}  // namespace plumbline::builtin
