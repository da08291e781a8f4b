#pragma once

#include "ir_model/diff/Diff.h"

#include <QString>

namespace irscope {

struct SummaryItem {
  ChangeKind kind = ChangeKind::Same;
  std::size_t count = 0;
  QString text; ///< Such as "36 scf.for added".
};

/// One item for each kind of op and of change, the largest first. Linear in the ops, so not for the GUI thread.
std::vector<SummaryItem> summaryOf(const Diff& diff);

} // namespace irscope
