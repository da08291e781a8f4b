#include "app/features/Features.h"

namespace irscope {

void installHistory(Workbench&) {}

} // namespace irscope
