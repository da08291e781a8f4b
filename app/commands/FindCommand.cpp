#include "app/commands/Commands.h"

namespace irscope {

Command findCommand() { return {}; }

} // namespace irscope
