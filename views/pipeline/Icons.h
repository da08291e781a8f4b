#pragma once

#include "views/pipeline/PipelineView.h"

#include <QIcon>

namespace irscope {

struct Theme;

enum class ControlIcon : std::uint8_t { Back, Step, Into, Run, Stop };

/// For the tool bar. Its colour stands out in both themes.
QIcon controlIcon(ControlIcon icon);

inline constexpr QSize passIconSize{24, 14};
/// A breakpoint's dot on the left, and the progress on the right.
QIcon passIcon(const PipelineView::Row& row, const Theme& theme);

} // namespace irscope
