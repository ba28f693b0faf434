// A register with `cas [a b]`, which needs the value a and sets b. One that found another value is
// recorded as failed, and so says nothing.

#include "model/builtin/register.hpp"

namespace plumbline::builtin {
namespace {

constexpr Operation cas_register_operations[] = {
    {"read", Verb::read, Shape::ignored, Shape::any},
    {"write", Verb::write, Shape::any, Shape::ignored},
    {"cas", Verb::cas, Shape::pair, Shape::success},
};

}  // namespace

constinit const Definition cas_register_definition{
    .name = "cas-register",
    .operations = cas_register_operations,
    .usual_initial = [] { return Value(); },
    .bind = bind_as<RegisterModel>,
};

}  // namespace plumbline::builtin
