#include "app/features/Features.h"

namespace irscope {

void installRunner(Workbench&) {}

} // namespace irscope
