#include "app/commands/Commands.h"

namespace irscope {

Command showCommand() { return {}; }

} // namespace irscope
