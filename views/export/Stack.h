#pragma once

#include "views/export/Sheet.h"

namespace irscope {

/// Two sheets as one, the first above the second, each under its heading. It takes the title and the first
/// fact of the second; the other facts of each join its heading.
Sheet stacked(const QString& upperHeading, const Sheet& upper, const QString& lowerHeading, const Sheet& lower);

} // namespace irscope
