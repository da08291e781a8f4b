#include "app/commands/Commands.h"

namespace irscope {

Command exportCommand() { return {}; }

} // namespace irscope
