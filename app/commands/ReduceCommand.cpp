#include "app/commands/Commands.h"

namespace irscope {

Command reduceCommand() { return {}; }

} // namespace irscope
