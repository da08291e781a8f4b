#include "app/features/Features.h"

namespace irscope {

void installFind(Workbench&) {}

} // namespace irscope
