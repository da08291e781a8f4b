#include "app/commands/Commands.h"

namespace irscope {

Command diffCommand() { return {}; }

} // namespace irscope
