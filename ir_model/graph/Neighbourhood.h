#pragma once

#include "ir_model/graph/Dataflow.h"

namespace irscope {

/// An op that only names a fixed or undefined value.
bool isConstant(const Snapshot& snapshot, OpId op);

struct Neighbourhood {
  std::vector<OpId> ops;      ///< Ascending.
  std::vector<OpId> frontier; ///< Those of them that have neighbours in reach which were left out. Ascending.
};

/// Follows values out from the focus, as the options say. An op uses whatever the ops nested in it use.
Neighbourhood neighbourhoodOf(const Snapshot& snapshot, const DataflowOptions& options);

} // namespace irscope
