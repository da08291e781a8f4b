#pragma once

#include "ir_model/snapshot/Snapshot.h"
#include "ir_model/syntax/Fragments.h"

// What an op's text says beyond its structure. Nothing is cached: each call scans the op, or the text given.
// Views, taken or returned, point into the snapshot's text.
namespace irscope {

/// The entries of the op's dictionaries and properties: `{...}` and `<{...}>`.
llvm::SmallVector<DictionaryEntry, 8> attributesOf(const Snapshot& snapshot, OpId op);
/// The value, through any alias; empty for a unit attribute.
std::optional<std::string_view> findAttribute(const Snapshot& snapshot, OpId op, std::string_view key);

/// The type as written, perhaps an alias. Empty where the op's syntax does not show it.
std::string_view typeOf(const Snapshot& snapshot, ValueId value);

/// What "#NHWC" or "!qElemType" stands for, through chains of aliases. Any other text comes back as it is.
std::string_view resolveAlias(const Snapshot& snapshot, std::string_view text);
/// The text with aliases spelled out at every depth; cut short with "…" past `limit` bytes.
std::string expandAliases(const Snapshot& snapshot, std::string_view text, std::size_t limit = 1 << 16);

/// "linalg" for "linalg.generic"; empty if the name is written without a dialect.
std::string_view dialectOf(std::string_view opName);

/// The network layer that the op's location names, such as "GRUSequence_154"; empty if it names none.
std::string layerOf(const Snapshot& snapshot, OpId op);

} // namespace irscope
