#include "app/features/Features.h"

namespace irscope {

void installSteps(Workbench&) {}

} // namespace irscope
