#include "app/features/Features.h"

namespace irscope {

void installDataflow(Workbench&) {}

} // namespace irscope
