#include "app/features/Features.h"

namespace irscope {

void installText(Workbench&) {}

} // namespace irscope
