#pragma once

#include "ir_model/snapshot/Snapshot.h"
#include "ir_model/syntax/Cursor.h"

namespace irscope {

inline bool atTrailer(const Cursor& cursor) { return cursor.rest().starts_with("{-#"); }

/// Reads the resources of `{-# ... #-}` and moves past it. False if it is never closed.
bool readTrailer(Cursor& cursor, const SourceText& source, std::vector<Resource>& resources);

} // namespace irscope
