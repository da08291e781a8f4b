#include "app/features/Features.h"

namespace irscope {

void installSchedule(Workbench&) {}

} // namespace irscope
