#include "app/features/Features.h"

namespace irscope {

void installReport(Workbench&) {}

} // namespace irscope
