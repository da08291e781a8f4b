#include "app/features/Features.h"

namespace irscope {

void installProblems(Workbench&) {}

} // namespace irscope
