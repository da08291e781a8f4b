#include "app/commands/Commands.h"

namespace irscope {

Command reportCommand() { return {}; }

} // namespace irscope
