#include "app/commands/Commands.h"

namespace irscope {

Command runCommand() { return {}; }

} // namespace irscope
