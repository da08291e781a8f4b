#include "app/commands/Commands.h"

namespace irscope {

Command stepsCommand() { return {}; }

} // namespace irscope
