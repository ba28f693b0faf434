// A queue that promises no order: `enqueue v` adds a copy, and `dequeue` takes any that is there.

#include "model/builtin/bag_machine.hpp"

namespace plumbline::builtin {

constinit const Definition unordered_queue_definition{
    .name = "unordered-queue",
    .operations = queue_operations<ValueShape::collection>,
    .usual_initial = [] { return Value::array(); },
    .is_state = is_contents,
    .state_form = "a list of elements other than null",
    .bind = bind_as<ContainerOf<BagMachine, monitors::check_bag>>,
};

}  // namespace plumbline::builtin
