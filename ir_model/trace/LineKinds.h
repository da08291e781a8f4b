#pragma once

#include "ir_model/text/SourceText.h"

#include <optional>

// What a single line of a log or a saved page looks like.
namespace irscope {

/// The language of which the line could be the first, comments aside; empty for prose.
std::optional<Language> languageStartedBy(std::string_view line);
/// `#name = ...` or `!name = ...`, not indented.
bool isAliasDefinition(std::string_view line);
/// The label that starts a block of LLVM IR.
bool isLlvmLabel(std::string_view line);
/// Has one of the comments that -mlir-print-value-users adds.
bool notesUsers(std::string_view line);
/// An error, warning, remark or note from a compiler.
bool isDiagnostic(std::string_view line);
/// True if any line of the text is one that a dying compiler, or its shell, prints.
bool tellsOfCrash(std::string_view text);

} // namespace irscope
