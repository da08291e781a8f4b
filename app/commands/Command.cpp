#include "app/commands/Command.h"
