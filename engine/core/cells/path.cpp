#include "cells/path.hpp"

#include <plumbline/refusal.hpp>

namespace plumbline::cells {

Datum checked_sum(Datum a, Datum b) {
  Datum sum = 0;
  if (__builtin_add_overflow(a, b, &sum)) {
    throw Refusal("model.value", "a number in the model's state does not fit in 64 bits");
  }
  return sum;
}

Range shifted(Range range, Datum offset) {
  if (range.known()) return Range::only(checked_sum(range.lo, offset));
  return {range.lo == least_datum ? least_datum : checked_sum(range.lo, offset),
          range.hi == greatest_datum ? greatest_datum : checked_sum(range.hi, offset)};
}

}  // namespace plumbline::cells
