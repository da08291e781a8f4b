#include "app/features/Features.h"

namespace irscope {

void installInspector(Workbench&) {}

} // namespace irscope
