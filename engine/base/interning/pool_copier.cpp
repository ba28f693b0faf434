#include "interning/pool_copier.hpp"

#include <boost/container/small_vector.hpp>

namespace plumbline {

ValueId PoolCopier::copy(ValueId id) {
  const Value::Type type = from_->type(id);
  if (type < Value::Type::integer) return id;
  if (type == Value::Type::integer) return to_->intern_integer(from_->integer(id));
  if (type < Value::Type::array) return to_->intern_text(type, from_->text(id));
  boost::container::small_vector<ValueId, 16> items;
  for (const ValueId item : from_->items(id)) items.push_back((*this)(item));
  return to_->intern_items(type, {items.data(), items.size()});
}

}  // namespace plumbline
