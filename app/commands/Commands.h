#pragma once

#include "app/commands/Command.h"

namespace irscope {

Command infoCommand();
Command stepsCommand();
Command showCommand();
Command diffCommand();
Command findCommand();
Command checkCommand();
Command runCommand();
Command reduceCommand();
Command exportCommand();
Command reportCommand();

} // namespace irscope
