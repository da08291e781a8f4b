#include "app/features/Features.h"

namespace irscope {

void installOutline(Workbench&) {}

} // namespace irscope
