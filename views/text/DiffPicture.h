#pragma once

#include "views/export/Sheet.h"
#include "views/text/TextLayout.h"

namespace irscope {

/// A document's changes, drawn as the text view draws them. A picture holds a few hundred lines, taken from
/// the document's `rows` if they are given; it says what it leaves out. Notes are the sheet's, and keep their ops in
/// view.
llvm::Expected<Sheet> diffSheet(TextDocumentPtr document, const PerSide<QString>& titles, TextOptions options,
                                std::span<const Subject> keptInView = {}, std::optional<Hunk> rows = {});

/// The same for two snapshots, side by side.
llvm::Expected<Sheet> diffSheet(const SnapshotPtr& before, const SnapshotPtr& after,
                                std::span<const Subject> keptInView = {});

} // namespace irscope
