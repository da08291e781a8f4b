#include "app/features/Features.h"

namespace irscope {

void installOpening(Workbench&) {}

} // namespace irscope
