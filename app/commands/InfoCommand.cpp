#include "app/commands/Commands.h"

namespace irscope {

Command infoCommand() { return {}; }

} // namespace irscope
