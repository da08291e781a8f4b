#include "app/features/Features.h"

namespace irscope {

void installCompare(Workbench&) {}

} // namespace irscope
