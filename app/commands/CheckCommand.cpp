#include "app/commands/Commands.h"

namespace irscope {

Command checkCommand() { return {}; }

} // namespace irscope
