#pragma once

namespace irscope {

class Workbench;

/// Applies the remembered theme, or the one nearest the desktop's, and adds the command that switches it.
void installAppearance(Workbench& workbench);

} // namespace irscope
